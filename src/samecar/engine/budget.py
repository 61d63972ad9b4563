"""The time that `--minutes` allows, shared among a run's stages."""

from collections.abc import Callable
from time import perf_counter


def stopwatch() -> Callable[[], float]:
    """Return a function that tells the seconds since now. All of training's timing uses it."""
    began = perf_counter()
    return lambda: perf_counter() - began


class Budget:
    """Runs down with the clock from when it is made. With no minutes, there is no limit."""

    def __init__(self, minutes: float | None = None, spent: float = 0.0) -> None:
        self._seconds = None if minutes is None else 60 * minutes - spent
        self._elapsed = stopwatch()

    def share(self, fraction: float) -> float | None:
        """Return the seconds in this fraction of what is left."""
        if self._seconds is None:
            return None
        return max(fraction * (self._seconds - self._elapsed()), 1.0)

    def charge(self, seconds: float) -> None:
        """Count time that this clock does not see, such as work to come. Negative is a refund."""
        if self._seconds is not None:
            self._seconds -= seconds
