"""Data association on arrays: which tracks are one vehicle, from their appearance and times.

`linking` cuts the tracks into windows of time. In each, `learning` alternates between drawing
journeys (`sampling`) and fitting the two models that score them (`appearance`, `transit`).
What is learnt is the `site`, with which `matching` answers a search.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from samecar.association.constraints import Constraints
from samecar.association.journeys import Journeys, keep_ids, legs

if TYPE_CHECKING:
    from samecar.association.linking import link_tracks
    from samecar.association.matching import match_probabilities
    from samecar.association.site import Site

__all__ = [
    "Constraints",
    "Journeys",
    "Site",
    "keep_ids",
    "legs",
    "link_tracks",
    "match_probabilities",
]

# These need numba, which is slow to import.
_HOMES = {"Site": "site", "link_tracks": "linking", "match_probabilities": "matching"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
