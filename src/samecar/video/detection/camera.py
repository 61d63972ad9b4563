"""What the detector knows of one camera."""

import numpy as np

from samecar.video.detection.checks import Checks
from samecar.video.detection.examples import Example, student_pixels

MOST_EXAMPLES = 150


class CameraState:
    """Its labelled frames, the size at which the student sees it, and the student's checks."""

    def __init__(self) -> None:
        self.checks = Checks()
        self.pixels = student_pixels([])
        self.examples: list[Example] = []
        self.unlearned = 0
        """How many of the last examples the student has not been trained on."""
        self._random = np.random.default_rng(0)

    def remember(self, example: Example) -> None:
        """Add an example. A random old one makes room, so that night does not erase the day."""
        if len(self.examples) >= MOST_EXAMPLES:
            del self.examples[self._random.integers(MOST_EXAMPLES * 2 // 3)]
        self.examples.append(example)
        self.unlearned = min(self.unlearned + 1, len(self.examples))
        if not self.checks.is_trusted:
            self.pixels = student_pixels(self.examples)

    @property
    def vehicles(self) -> int:
        return sum(len(example.vehicles) for example in self.examples)
