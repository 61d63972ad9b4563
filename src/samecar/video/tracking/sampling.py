"""How often a camera needs looking at."""

from collections import deque
from statistics import median

from samecar.errors import InputError

_SLOWEST, _FASTEST = 5.0, 15.0
_STEP = 0.6
"""How far the fastest vehicle may move between two looks, in its own size."""
_JITTER = 0.005


class FrameSampler:
    """Chooses the frames to look at: `rate` a second, or as few as the traffic's speed allows."""

    def __init__(self, rate: float | None) -> None:
        if rate is not None and not 0 < rate < float("inf"):
            raise InputError("The rate of detection must be more than 0 frames a second.")
        self._rate = rate
        self._speeds: deque[float] = deque(maxlen=15)
        self._due = -float("inf")

    def is_due(self, seconds: float) -> bool:
        return seconds >= self._due - _JITTER

    def looked(self, seconds: float, top_speed: float, *, has_newcomer: bool) -> None:
        """Plan the next look. `top_speed` is the fastest vehicle's, in box sizes a second."""
        if top_speed:
            self._speeds.append(top_speed)
        needed = median(self._speeds) / _STEP if self._speeds else 0
        # Nothing predicts where a vehicle that was seen only once will be.
        rate = min(max(needed, _SLOWEST * (1 + has_newcomer)), _FASTEST)
        step = 1 / (self._rate or rate)
        # Counting from when the look was due keeps the mean rate, whatever the video's own is.
        self._due = (self._due if seconds - self._due < step else seconds) + step
