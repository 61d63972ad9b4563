"""Best-shot selection: the few crops of a track that are worth keeping."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from samecar.arrays import Doubles
from samecar.video.frames import Box, Frame, Patch, Size

SMALLEST_SIDE = 8
_CANDIDATES_A_SHOT = 2
_GOOD_SHARE = 0.5
_CLEAR_GAIN = 1.25
_EDGE_PIXELS = 1


class Shot(NamedTuple):
    """A box of one frame, with its pixels."""

    frame: int
    seconds: float
    box: Box
    quality: float
    """Of the box alone: see `box_quality`."""
    patch: Patch
    score: float
    """Quality and sharpness together."""


def box_quality(boxes: ArrayLike, size: Size) -> Doubles:
    """Rate the boxes of one frame: high if large, clear of the edge, and not behind another."""
    corners = np.asarray(boxes, np.float64).reshape(-1, 4).clip(0, size * 2)
    near, far = corners[:, :2], corners[:, 2:]
    area = (far - near).clip(0).prod(axis=1)
    # Most trackers clip their boxes, so touching the edge is the only sign of a vehicle cut by it.
    at_edge = ((near < _EDGE_PIXELS) | (far > np.subtract(size, _EDGE_PIXELS))).any(axis=1)
    overlap = (np.minimum(far[:, None], far) - np.maximum(near[:, None], near)).clip(0).prod(axis=2)
    # What is lower in the picture is nearer.
    hidden = (overlap * (far[:, None, 1] < far[:, 1])).sum(axis=1)
    visible = np.maximum(1 - hidden / np.maximum(area, 1), 0.1)
    return np.sqrt(area) * np.where(at_edge, 0.4, 1) * visible**2


class BestShots:
    """Keeps the best `count` shots of one track, spread over time, in constant memory."""

    def __init__(self, count: int) -> None:
        self.count = count
        self._shots: list[Shot] = []
        self._top_quality = 0.0
        self._next_look = -np.inf

    def offer(self, frame: Frame, box: ArrayLike, quality: float) -> None:
        """Consider the track's box in its next frame. Most are turned down unseen."""
        is_due = frame.seconds >= self._next_look and quality >= _GOOD_SHARE * self._top_quality
        if not is_due and quality < _CLEAR_GAIN * self._top_quality:
            return
        left, top, right, bottom = np.rint(box).clip(0, frame.size * 2).astype(int).tolist()
        if min(right - left, bottom - top) < SMALLEST_SIDE:
            return
        patch = frame.cut(corners := (left, top, right, bottom)).copy()
        score = quality * (1 + patch.sharpness())
        self._keep(
            [*self._shots, Shot(frame.number, frame.seconds, corners, quality, patch, score)]
        )

    def merge(self, other: "BestShots") -> None:
        """Take in the shots of another part of the same track."""
        self._keep(sorted(self._shots + other._shots, key=lambda shot: shot.seconds))

    def best(self) -> list[Shot]:
        """Return the shots in order of time."""
        return _thinned(self._shots, self.count)

    def _keep(self, shots: list[Shot]) -> None:
        self._top_quality = max((shot.quality for shot in shots), default=0.0)
        good = [shot for shot in shots if shot.quality >= _GOOD_SHARE * self._top_quality]
        room = _CANDIDATES_A_SHOT * self.count + 1
        self._shots = _thinned(good, room)
        if len(good) > room:
            # The longer the track, the less often it is worth a look.
            self._next_look = good[-1].seconds + (good[-1].seconds - good[0].seconds) / room / 2


def _thinned(shots: list[Shot], count: int) -> list[Shot]:
    """Drop the worse of the two shots that are nearest in time, until `count` are left."""
    shots = list(shots)
    while len(shots) > count:
        gaps = [later.seconds - earlier.seconds for earlier, later in pairwise(shots)]
        first = gaps.index(min(gaps))
        del shots[first + (shots[first + 1].score <= shots[first].score)]
    return shots
