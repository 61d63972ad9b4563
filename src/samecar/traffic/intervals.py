"""Intervals of time that follow the local clock."""

from datetime import UTC, datetime, tzinfo
from typing import NamedTuple

import numpy as np

from samecar.arrays import Doubles, Ints

DAY = 86_400

# Every zone's offset changes at a whole quarter of an hour.
_QUARTER = 900


class Intervals(NamedTuple):
    """The intervals in which anything was seen, and the one that each track began in."""

    starts: Doubles
    """Seconds since 1970 UTC, ascending."""
    of_track: Ints

    @classmethod
    def of(cls, times: Doubles, seconds: float, zone: tzinfo) -> "Intervals":
        """Cut at multiples of `seconds` on the local clock, so that days begin at midnight."""
        local = local_seconds(times, zone)
        if seconds <= 3600:
            return cls(*np.unique(np.rint(times - local % seconds), return_inverse=True))
        # A longer interval may span a change of the clocks, and is still one interval.
        walls, of_track = np.unique(local // seconds * seconds, return_inverse=True)
        starts = [datetime.fromtimestamp(wall, UTC).replace(tzinfo=zone) for wall in walls]
        return cls(np.array([start.timestamp() for start in starts]), of_track)

    @classmethod
    def of_day(cls, times: Doubles, seconds: float, zone: tzinfo) -> "Intervals":
        """Lay all days over one another. The starts are those of the first day."""
        since_midnight = local_seconds(times, zone) % DAY
        steps, of_track = np.unique(since_midnight // seconds, return_inverse=True)
        return cls(np.rint(times[0] - since_midnight[0]) + steps * seconds, of_track)


def local_seconds(times: Doubles, zone: tzinfo) -> Doubles:
    """Add the zone's offset at each time."""
    quarters, indices = np.unique(times // _QUARTER, return_inverse=True)
    offsets = [datetime.fromtimestamp(each * _QUARTER, zone).utcoffset() for each in quarters]
    return (
        times + np.array([offset.total_seconds() if offset else 0 for offset in offsets])[indices]
    )
