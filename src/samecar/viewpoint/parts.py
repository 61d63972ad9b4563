"""The five parts of a vehicle, as an array of boxes.

An image's boxes are 5 x 4: the window, two mirrors and two lights, each as x0, y0, x1, y1 in
fractions of the image. A part that does not show is a row of NaN.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from samecar.arrays import Floats

KINDS = ("window", "mirror", "light")
KIND_OF_PART = [0, 1, 1, 2, 2]
RANK_OF_PART = [0, 0, 1, 0, 1]
"""Each part's index among those of its kind."""


class Box(NamedTuple):
    """One box of a file. `kind` indexes KINDS."""

    kind: int
    corners: tuple[float, float, float, float]
    score: float = 1.0

    @property
    def area(self) -> float:
        left, top, right, bottom = self.corners
        return (right - left) * (bottom - top)


def no_parts(*leading: int) -> Floats:
    """Return the boxes of images in which nothing shows."""
    return np.full((*leading, len(KIND_OF_PART), 4), np.nan, np.float32)


def best_parts(boxes: Iterable[Box]) -> Floats:
    """Keep one window, two mirrors and two lights: by highest score, then largest area."""
    parts = no_parts()
    ranked = sorted(boxes, key=lambda box: (-box.score, -box.area, box.corners))
    for part, (kind, rank) in enumerate(zip(KIND_OF_PART, RANK_OF_PART, strict=True)):
        if rank < len(of_kind := [box for box in ranked if box.kind == kind]):
            parts[part] = of_kind[rank].corners
    return parts.clip(0, 1)
