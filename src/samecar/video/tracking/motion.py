"""Motion gating: frames in which nothing has changed need no detector."""

import numpy as np
from PIL import Image

from samecar.arrays import Floats, Mask
from samecar.video.frames import Frame
from samecar.video.tracking.region import Region

_COLUMNS, _SAMPLES = 80, 4
_LEAST_CHANGE, _SHARE_OF_BRIGHTNESS = 3.0, 0.05
_REFRESH_SECONDS = 30.0


class MotionGate:
    """Compares each frame with the last that it let through, so slow changes add up."""

    def __init__(self, region: Region | None) -> None:
        self._region = region
        self._reference: Floats | None = None
        self._watched: Mask | bool = True
        self._refresh_at = -np.inf
        self.brightness = 0.0
        """The last frame's mean, from 0 to 255."""

    def has_changed(self, frame: Frame) -> bool:
        cells = _cells(frame)
        self.brightness = float(cells.mean())
        if self._reference is None:
            self._watched = self._region.mask(cells.shape, frame.size) if self._region else True
        elif frame.seconds < self._refresh_at:
            # Automatic exposure changes every cell by one factor.
            change = abs(cells - self._reference * np.median(cells / self._reference))
            limit = max(_LEAST_CHANGE, _SHARE_OF_BRIGHTNESS * self.brightness)
            if not ((change > limit) & self._watched).any():
                return False
        self._reference, self._refresh_at = cells, frame.seconds + _REFRESH_SECONDS
        return True


def _cells(frame: Frame) -> Floats:
    """Average a few pixels for each cell of a coarse grid, which evens out sensor noise."""
    step = max(1, max(frame.size) // (_COLUMNS * _SAMPLES))
    samples = Image.fromarray(np.ascontiguousarray(frame.luma()[::step, ::step]))
    return np.asarray(samples.reduce(_SAMPLES), np.float32) + 1
