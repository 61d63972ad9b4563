"""Best-shot selection: the few crops of a track that are worth keeping."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from samecar.arrays import Doubles
from samecar.data.boxes import intersections, sides
from samecar.video.frames import Box, Frame, Patch, Size

SMALLEST_SIDE = 8
_SLOTS_A_SHOT = 3
_GOOD_SHARE = 0.5
_CLEAR_GAIN = 1.25
_EDGE_SHARE = 0.01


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
    area = sides(corners).clip(0).prod(axis=1)
    # Most trackers clip their boxes, so being at the edge is the only sign of a vehicle cut by it.
    at_edge = (np.minimum(near, size - far) < np.multiply(size, _EDGE_SHARE)).any(axis=1)
    # What is lower in the picture is nearer.
    hidden = (intersections(corners, corners) * (far[:, None, 1] < far[:, 1])).sum(axis=1)
    visible = np.maximum(1 - hidden / np.maximum(area, 1), 0.1)
    return np.sqrt(area) * np.where(at_edge, 0.4, 1) * visible**2


class _Slot(NamedTuple):
    """A stretch of a track's time, and the best shot in it."""

    start: float
    end: float
    shot: Shot


class BestShots:
    """Keeps the best `count` shots of one track, spread over time, in constant memory."""

    def __init__(self, count: int) -> None:
        self.count = count
        self._slots: list[_Slot] = []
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
        shot = Shot(frame.number, frame.seconds, corners, quality, patch, score)
        self._keep([*self._slots, _Slot(frame.seconds, frame.seconds, shot)])

    def merge(self, other: "BestShots") -> None:
        """Take in the shots of another part of the same track."""
        self._keep(sorted(self._slots + other._slots, key=lambda slot: slot.start))

    def best(self) -> list[Shot]:
        """Return the shots in order of time."""
        return [slot.shot for slot in _merged(self._slots, self.count)]

    def _keep(self, slots: list[_Slot]) -> None:
        self._top_quality = max((slot.shot.quality for slot in slots), default=0.0)
        good = [slot for slot in slots if slot.shot.quality >= _GOOD_SHARE * self._top_quality]
        room = _SLOTS_A_SHOT * self.count
        self._slots, self._next_look = _merged(good, room), -np.inf
        if len(good) > room:
            # The longer the track, the less often it is worth a look.
            self._next_look = good[-1].end + (good[-1].end - good[0].start) / room / 2


def _merged(slots: list[_Slot], count: int) -> list[_Slot]:
    """Join the two neighbours that make the shortest slot, until `count` are left."""
    slots = list(slots)
    while len(slots) > count:
        spans = [later.end - earlier.start for earlier, later in pairwise(slots)]
        first = spans.index(min(spans))
        earlier, later = slots[first : first + 2]
        best = max(earlier.shot, later.shot, key=lambda shot: shot.score)
        slots[first : first + 2] = [_Slot(earlier.start, later.end, best)]
    return slots
