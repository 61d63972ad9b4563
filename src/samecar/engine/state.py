"""How long a stage trains: a set number of steps, or as many as fit in a set time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from samecar.engine.budget import stopwatch
from samecar.progress import say
from samecar.wording import rough_duration

# A timed stage has fewer rounds rather than spend more than this on refreshing labels.
_MOST_SPENT_REFRESHING = 1 / 3
_STEPS_TO_TIME = 3


@dataclass
class StageState:
    """A stage's plan, and how far it has come. With `seconds`, the counts are only a guide."""

    rounds: int
    steps: int
    seconds: float | None = None
    rounds_done: int = 0
    spent: float = 0.0
    progress: float = 0.0

    @property
    def finished(self) -> bool:
        return self.progress >= 1 or self.rounds == 0

    def steps_of_round(self, clock: Callable[[], float]) -> Iterator[float]:
        """Yield the progress at each step. `clock` tells the seconds since the round began."""
        if self.seconds is None:
            yield from (
                (self.rounds_done + k / self.steps) / self.rounds for k in range(self.steps)
            )
            self.progress = (self.rounds_done + 1) / self.rounds
        else:
            yield from self._timed(self.seconds, clock)
        self.rounds_done += 1

    def _timed(self, seconds: float, clock: Callable[[], float]) -> Iterator[float]:
        now = clock()
        seconds = max(seconds - now, self.spent + now)  # Finishing takes as long as refreshing.
        left = seconds - self.spent
        usual = max(seconds / self.rounds, now / _MOST_SPENT_REFRESHING)
        rounds_left = max(1, round(left / usual))
        for _ in range(2 * self.steps):
            yield min((self.spent + now) / seconds, 0.99)
            if (now := clock()) >= left / rounds_left:
                break
        is_over = rounds_left == 1 and now >= left
        self.progress = 1.0 if is_over else (self.spent + now) / seconds

    def with_estimate(self, stage: str, steps: Iterator[float], refresh: float) -> Iterator[float]:
        """Pass the steps on, and after timing a few, say how long the stage will take."""
        if self.seconds is not None:
            say(f"{stage}: about {rough_duration(self.seconds - self.spent)}.")
        for number, progress in enumerate(steps):
            if number == 1:  # The first step pays for warming up.
                elapsed = stopwatch()
            elif number == 1 + _STEPS_TO_TIME and self.seconds is None:
                each_round = refresh + self.steps * elapsed() / _STEPS_TO_TIME
                left = each_round * (self.rounds - self.rounds_done)
                say(f"{stage}: about {rough_duration(left)}.")
            yield progress
