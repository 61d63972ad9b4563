"""A region of interest."""

from dataclasses import dataclass

import numpy as np
from matplotlib.path import Path
from numpy.typing import ArrayLike
from scipy.ndimage import binary_dilation

from samecar.arrays import Doubles, Mask
from samecar.data.boxes import centres
from samecar.errors import InputError
from samecar.video.frames import Size


@dataclass(frozen=True)
class Region:
    """A polygon in the picture. A vehicle is in it while the middle of its box is."""

    outline: Path

    @classmethod
    def of(cls, corners: ArrayLike) -> "Region":
        points = np.asarray(corners, np.float64)
        if points.shape[1:] != (2,) or len(points) < 3 or not np.isfinite(points).all():
            raise InputError("A region of interest needs three or more corners, each as x, y.")
        return cls(Path(points))

    def holds(self, boxes: Doubles) -> Mask:
        return self.outline.contains_points(centres(boxes))

    def mask(self, shape: tuple[int, ...], size: Size) -> Mask:
        """Mark the cells of a grid over the picture that lie in the region or beside it."""
        cells = (np.indices(shape)[::-1].reshape(2, -1).T + 0.5) / shape[::-1] * size
        inside = self.outline.contains_points(cells).reshape(shape)
        if not inside.any():
            raise InputError(
                f"The region of interest covers none of the {size[0]} x {size[1]} picture. "
                "Give its corners in pixels, from the top left."
            )
        return binary_dilation(inside, iterations=2)
