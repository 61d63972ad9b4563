"""Noticing a track that turns straight back, which means that it has jumped to another vehicle."""

import math

_MEMORY = 1.0
"""Seconds over which the heading is averaged."""
_LEAST_SPEED, _MOST_RETREAT = 0.25, 0.25
"""In box sizes a second, and in box sizes."""


class Heading:
    """Where one vehicle leaves the view, an oncoming one often appears a moment later.

    The tracker sees only boxes, so it may take them for one. A real vehicle stops before it
    reverses, and by then its heading has faded.
    """

    def __init__(self) -> None:
        self._centre: complex | None = None
        self._velocity, self._size, self._retreat, self._seconds = 0j, 1.0, 0.0, 0.0
        self.last_advance = 0.0
        """When the box last moved the way that it was going."""

    def turns_back(self, seconds: float, box: list[float]) -> bool:
        """Take the next box, and say whether the track has now lost too much ground."""
        left, top, right, bottom = box
        centre = complex(left + right, top + bottom) / 2
        fading = math.exp((self._seconds - seconds) / _MEMORY)
        self._size = max(math.sqrt((right - left) * (bottom - top)), self._size * fading, 1)
        step = 0j if self._centre is None else (centre - self._centre) / self._size
        self._centre, self._seconds = centre, seconds
        if (speed := abs(self._velocity)) > _LEAST_SPEED:
            self._retreat = max(0, self._retreat - (step * self._velocity.conjugate()).real / speed)
        else:
            self._retreat = 0
        self._velocity *= fading
        if not self._retreat:
            self._velocity += step / _MEMORY
            self.last_advance = seconds
        return self._retreat > _MOST_RETREAT
