"""A rendered town: synthetic vehicles, cameras and traffic whose every label is known.

`samecar.synthetic.film` also films it, and needs the `video` extra.
"""

from samecar.synthetic.crops import render_town
from samecar.synthetic.embeddings import simulate_tracks
from samecar.synthetic.passages import CLASSES, Passages, simulate_traffic
from samecar.synthetic.traffic_crops import render_traffic

__all__ = [
    "CLASSES",
    "Passages",
    "render_town",
    "render_traffic",
    "simulate_tracks",
    "simulate_traffic",
]
