"""Cutting tracks into stretches of time that are linked one after another.

Where a cut falls depends only on the tracks near it. So the stretches of old weeks stay the same
as tracks arrive, and need not be linked again.
"""

import math
from collections.abc import Iterator
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np

from samecar.arrays import Doubles, Ints
from samecar.gallery.arrays import IN_TIME
from samecar.gallery.database import scalar

# No journey is linked across such a pause, unless there are too few tracks to cut.
_LONG_PAUSE, _FEWEST_CUT = 2 * 86_400, 256
_SHORT_PAUSE = 3600


class Sizes(NamedTuple):
    """How many tracks a stretch may have, and how many before it are linked along with it."""

    tracks: int
    undated: int
    context: int


class Stretch(NamedTuple):
    """Tracks by their numbers. Only `own` get their vehicles here; the others give context."""

    earlier: Ints
    own: Ints
    later: Ints


def plan(db: Connection, where: str | None, sizes: Sizes, only_these: bool) -> list[Stretch]:
    """Return the stretches, oldest first, that hold the tracks that meet a condition.

    With `only_these`, the stretches' other tracks are context.
    """
    numbers, times, wanted = _neighbourhood(db, where or "true", sizes.tracks + sizes.context)
    stretches = []
    for first, last in _runs(times):
        for begin, end in _cuts(times, first, last, sizes):
            if not len(indices := begin + np.flatnonzero(wanted[begin:end])):
                continue
            if only_these:
                begin, end = indices[0], indices[-1] + 1
            low, high = max(first, begin - sizes.context), min(last, end + sizes.context // 4)
            stretches.append(Stretch(numbers[low:begin], numbers[begin:end], numbers[end:high]))
    return stretches


def _neighbourhood(db: Connection, where: str, margin: int) -> tuple[Ints, Doubles, np.ndarray]:
    """Read the span of the wanted tracks, and `margin` more each way. Undated ones come last."""
    dated = "ifnull(start_time, 9e999)"
    first, last = db.execute(
        f"SELECT min({dated}), max({dated}) FROM tracks WHERE {where}"
    ).fetchone()
    if first is None:
        return np.empty(0, np.int64), np.empty(0), np.empty(0, bool)
    reach = "SELECT start_time FROM tracks WHERE start_time {} ? ORDER BY start_time {} LIMIT ?, 1"
    low = scalar(db, reach.format("<", "DESC"), first, margin) or -math.inf
    high = scalar(db, reach.format(">", "ASC"), last, margin) or math.inf
    undated = "OR start_time IS NULL" if high == math.inf else ""
    rows = db.execute(
        f"SELECT number, {dated}, ifnull({where}, 0) FROM tracks "
        f"WHERE start_time BETWEEN ? AND ? {undated} ORDER BY {IN_TIME}",
        [low, high],
    )
    table = np.fromiter(rows, [("number", np.int64), ("time", np.float64), ("wanted", bool)])
    return table["number"], table["time"], table["wanted"]


def _longest_pause(times: Doubles, begin: int, end: int) -> tuple[float, int]:
    """Return the longest gap between these times, and the index after it."""
    gaps = np.diff((some := times[begin:end])[np.isfinite(some)])
    return (gaps.max(), begin + 1 + int(gaps.argmax())) if len(gaps) else (0, begin)


def _runs(times: Doubles) -> Iterator[tuple[int, int]]:
    """Yield the parts between long pauses, which share no context."""
    waiting = [(0, len(times))]
    while waiting:
        begin, end = waiting.pop()
        pause, cut = _longest_pause(times, begin, end)
        if end - begin > _FEWEST_CUT and pause > _LONG_PAUSE:
            waiting += [(cut, end), (begin, cut)]
        elif end > begin:
            yield begin, end


def _cuts(times: Doubles, begin: int, end: int, sizes: Sizes) -> Iterator[tuple[int, int]]:
    """Halve a run until each part is small enough, and yield the parts in order."""
    waiting = [(begin, end)]
    while waiting:
        begin, end = waiting.pop()
        undated = int(np.isinf(times[begin:end]).sum())
        if end - begin <= sizes.tracks and undated <= sizes.undated:
            yield begin, end
        else:
            cut = end - undated if 0 < undated < end - begin else _cut(times, begin, end)
            waiting += [(cut, end), (begin, cut)]


def _cut(times: Doubles, begin: int, end: int) -> int:
    """Choose a pause, or else the roundest binary number of seconds, which stays put."""
    pause, cut = _longest_pause(times, begin, end)
    if pause > _SHORT_PAUSE:
        return cut
    if math.isinf(times[begin]) or int(times[begin]) == int(times[end - 1]):
        return (begin + end) // 2
    first, last = int(times[begin]), int(times[end - 1])
    bit = (first ^ last).bit_length() - 1
    return begin + int(np.searchsorted(times[begin:end], last >> bit << bit))
