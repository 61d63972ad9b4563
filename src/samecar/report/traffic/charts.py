"""The geometry of the small charts: values through time, each with its range."""

from collections.abc import Sequence
from datetime import datetime, tzinfo
from typing import NamedTuple

import numpy as np

from samecar.arrays import Doubles
from samecar.traffic.intervals import DAY, local_seconds

WIDTH, HEIGHT = 340, 170
LEFT, RIGHT, TOP, BOTTOM = 44, 322, 10, 146

_TIME_TICKS = 60 * np.array([0.5, 1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720, 1440])


class Chart(NamedTuple):
    """SVG paths, and each tick's place and label."""

    bars: str
    line: str
    dots: str
    second_line: str
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]


class TimeAxis(NamedTuple):
    """From `first` to `last`, in steps of `step` seconds."""

    first: float
    last: float
    step: float
    zone: tzinfo

    @classmethod
    def over(cls, starts: Doubles, step: float, zone: tzinfo) -> "TimeAxis":
        """Span the steps that begin at `starts`."""
        return cls(starts.min(), starts.max() + step, step, zone)

    def place(self, times: Doubles) -> Doubles:
        return LEFT + (times - self.first) / (self.last - self.first) * (RIGHT - LEFT)

    def ticks(self) -> list[tuple[float, str]]:
        least = (self.last - self.first) / 5
        every = next((each for each in _TIME_TICKS if each >= least), np.ceil(least / DAY) * DAY)
        first = self.first + -local_seconds(np.array([self.first]), self.zone)[0] % min(every, DAY)
        times = np.arange(first, self.last + 1, every)
        form = "%H:%M:%S" if every < 60 else "%H:%M" if every < DAY else "%d %b"
        # Past a change to winter time, a whole number of days ends just before midnight.
        shift = 3600 * (every >= DAY)
        labels = [f"{datetime.fromtimestamp(time + shift, self.zone):{form}}" for time in times]
        return list(zip(self.place(times).round(1).tolist(), labels, strict=True))

    def chart(
        self,
        starts: Doubles,
        low: Doubles,
        high: Doubles,
        line: Doubles | None = None,
        second_line: Doubles | None = None,
    ) -> Chart:
        """Draw a bar from `low` to `high` for each step, and lines that break at empty steps."""
        drawn = [each for each in (high, line, second_line) if each is not None]
        ticks = _round_ticks(max(each.max(initial=1) for each in drawn))

        def height(values: Doubles) -> Doubles:
            return BOTTOM - values / ticks[-1] * (BOTTOM - TOP)

        left, right = self.place(starts + 0.06 * self.step), self.place(starts + 0.94 * self.step)
        middle = (left + right) / 2
        moves = np.where(np.diff(starts, prepend=-np.inf) > 1.5 * self.step, "M", "L")

        def path(values: Doubles | None, commands: Sequence[str], ending: str = "") -> str:
            points = [] if values is None else points_text(middle, height(values)).split()
            return "".join(a + b + ending for a, b in zip(commands, points, strict=False))

        corners = zip(left, right, height(low), height(high), strict=True)
        return Chart(
            "".join(f"M{a:.1f},{c:.1f}H{b:.1f}V{d:.1f}H{a:.1f}Z" for a, b, c, d in corners),
            path(line, moves.tolist()),
            path(line, "M" * len(starts), "h0") if len(starts) < 50 else "",
            path(second_line, moves.tolist()),
            self.ticks(),
            [(y, f"{tick:,.0f}") for y, tick in zip(height(ticks).round(1), ticks, strict=True)],
        )


def points_text(x: Doubles, y: Doubles) -> str:
    """Write points as SVG takes them."""
    return " ".join(map("{:.1f},{:.1f}".format, x.tolist(), y.tolist()))


def _round_ticks(top: float) -> Doubles:
    """Up to five whole, round numbers from 0 to `top` or just over."""
    steps = np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(max(top / 4, 1)))
    step = steps[steps >= top / 4][0]
    return step * np.arange(np.ceil(top / step) + 1)
