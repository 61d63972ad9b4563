"""One vehicle's passage through one video, whoever tracked it."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import Image

from samecar.arrays import Doubles, Ints
from samecar.data.boxes import areas, centres
from samecar.video.paint import paint_colour
from samecar.video.shots import Shot

_LEAST_TRAVEL = 0.5
"""In box sizes. A vehicle that moves less has no direction."""


@dataclass(frozen=True, eq=False)
class Track:
    """A box for each frame in which the vehicle was found, and its best shots."""

    id: int | str
    frames: Ints
    seconds: Doubles
    boxes: Doubles
    """N x 4: left, top, right and bottom."""
    scores: Doubles
    shots: list[Shot]
    vehicle_class: str = ""

    @cached_property
    def images(self) -> list[Image.Image]:
        return [shot.patch.to_image() for shot in self.shots]

    @property
    def direction(self) -> float | None:
        """Degrees of travel in the picture, clockwise from up."""
        first, last = self.boxes[[0, -1]]
        across, down = centres(last - first)
        size = np.median(np.sqrt(areas(self.boxes)))
        if math.hypot(across, down) < _LEAST_TRAVEL * size:
            return None
        return round(math.degrees(math.atan2(across, -down)), 1) % 360

    @cached_property
    def colour(self) -> str:
        """The name of its paint, or "" if it has no shots."""
        return paint_colour(self.images) if self.shots else ""
