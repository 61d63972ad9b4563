"""For one camera: when the teacher checks the student, and whether the student is trusted."""

import numpy as np

from samecar.arrays import Ints
from samecar.video.detection.boxes import f1

_FIRST_WAIT, _WAIT_AFTER_TRAINING, _LONGEST_WAIT = 1.0, 8.0, 120.0
_LIGHT_CHANGE, _WAIT_FOR_LIGHT = 1.3, 5.0
_MIN_F1, _MARGIN, _EASING = 0.7, 0.1, 0.85
_MEMORY, _EVIDENCE = 0.8, 4.0


class Checks:
    """Checks grow rarer while the student passes them, and start again when it fails one.

    Waits are in seconds of video in which something moved, so they never depend on the machine.
    """

    def __init__(self) -> None:
        self.is_trusted = False
        self.min_f1 = _MIN_F1
        """The F1 with the teacher's boxes, over the last few checks, that earns trust."""
        self._counts = np.zeros(3)
        self._wait, self._waited = _FIRST_WAIT, np.inf
        self._seconds = 0.0
        self._brightness = 1.0

    def is_due(self, seconds: float, brightness: float) -> bool:
        """Take the next frame's time and mean brightness, and say whether to check that frame."""
        self._waited += min(abs(seconds - self._seconds), _FIRST_WAIT)
        self._seconds = seconds
        light_changed = not 1 / _LIGHT_CHANGE < (brightness + 1) / self._brightness < _LIGHT_CHANGE
        if self._waited < min(self._wait, _WAIT_FOR_LIGHT if light_changed else np.inf):
            return False
        self._waited, self._brightness = 0.0, brightness + 1
        if light_changed and self._wait > _WAIT_AFTER_TRAINING:
            self._wait = _FIRST_WAIT
        return True

    def record(self, counts: Ints) -> None:
        """Take a check's true positives, false positives and misses."""
        if counts.any():
            self._counts = _MEMORY * self._counts + counts
        agreement = f1(self._counts)
        if self.is_trusted:
            self.is_trusted = agreement >= self.min_f1
        else:
            has_evidence = self._counts.sum() >= _EVIDENCE
            self.is_trusted = bool(has_evidence and agreement >= self.min_f1 + _MARGIN)
        if self.is_trusted and f1(counts) >= self.min_f1:
            self._wait = min(2 * self._wait, _LONGEST_WAIT)
        else:
            self._wait = _FIRST_WAIT
        if self._wait == _LONGEST_WAIT:
            self.min_f1 = float(np.clip(agreement - 2 * _MARGIN, self.min_f1, _MIN_F1))

    def trust(self, *, after_failing: bool = False) -> None:
        """Start afresh with a student that has been trained on this camera."""
        self.is_trusted, self._wait = True, _WAIT_AFTER_TRAINING
        self._counts = np.array([_EVIDENCE, 0, 0])
        if after_failing:
            # Where the teacher itself is erratic, as at night, no training would ever satisfy it.
            self.min_f1 *= _EASING
