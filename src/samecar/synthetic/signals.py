"""When each vehicle passes each camera, given rush hours, traffic signals and queues."""

import heapq
import math

import numpy as np
from numpy.random import Generator

from samecar.arrays import Doubles, Ints, Mask

HEADWAY_SECONDS = 2.0
"""The least time between two vehicles in one lane."""

_DAY_MINUTES = 1440
_HOURS = np.arange(_DAY_MINUTES) / 60
_RUSH = np.exp(-(((_HOURS - 8) / 0.9) ** 2)) + np.exp(-(((_HOURS - 17.5) / 1.2) ** 2))
_DEMAND = 0.08 + 0.5 * np.exp(-(((_HOURS - 13.5) / 7) ** 6)) + 0.5 * _RUSH
_BUSIEST_LOAD = 0.9


def draw_departures(count: int, start: float, seconds: float, random: Generator) -> Doubles:
    """Draw times at which trips begin: few at night, and most near 08:00 and 17:30 UTC."""
    edges = np.linspace(start, start + seconds, math.ceil(seconds / 60) + 1)
    so_far = np.r_[0, _DEMAND[(edges[:-1] // 60 % _DAY_MINUTES).astype(int)].cumsum()]
    return np.interp(random.uniform(0, so_far[-1], count), so_far, edges)


def time_passages(
    departures: Doubles,
    is_first: Mask,
    approach: Ints,
    free_seconds: Doubles,
    rush_seconds: Doubles,
    random: Generator,
) -> Doubles:
    """Return the time of each passage. Rows are by vehicle, and then in the order driven.

    An approach is one direction at one camera, with its own queue. The way to it takes
    `free_seconds`, and `rush_seconds` more at the height of the rush hour.
    """
    signals = _draw_signals(approach, departures, random)
    # Plain lists, which Python indexes several times faster than arrays.
    approaches, free, extra, rush = (
        each.tolist() for each in (approach, free_seconds, rush_seconds, _RUSH)
    )
    drives_on = np.r_[~is_first[1:], False].tolist()
    free_at, times = [0.0] * len(signals), [0.0] * len(approach)
    arrivals = list(zip(departures.tolist(), np.flatnonzero(is_first).tolist(), strict=True))
    heapq.heapify(arrivals)
    while arrivals:
        time, row = heapq.heappop(arrivals)
        queue = approaches[row]
        cycle, offset, red, headway = signals[queue]
        time = max(time, free_at[queue])
        time += max(0.0, red - (time - offset) % cycle)
        times[row], free_at[queue] = time, time + headway
        if drives_on[row]:
            time += free[row + 1] + extra[row + 1] * rush[int(time // 60) % _DAY_MINUTES]
            heapq.heappush(arrivals, (time, row + 1))
    return np.array(times)


def _draw_signals(approach: Ints, departures: Doubles, random: Generator) -> list[list[float]]:
    """Each approach's cycle, offset, red time and headway. Some have no signal, and so no red."""
    counts = np.bincount(approach)
    cycle = random.uniform(40, 80, len(counts))
    red = random.uniform(0.25, 0.45, len(counts)) * (random.random(len(counts)) < 0.5)
    # A road has as many lanes as its busiest ten minutes need, so that queues clear at any density.
    busiest = np.unique((departures - departures.min()) // 600, return_counts=True)[1].max()
    rate = counts * busiest / len(departures) / np.clip(np.ptp(departures), 60, 600)
    lanes = np.ceil(rate * HEADWAY_SECONDS / (1 - red) / _BUSIEST_LOAD).clip(1)
    offset = random.uniform(0, cycle)
    return np.stack([cycle, offset, red * cycle, HEADWAY_SECONDS / lanes], axis=1).tolist()
