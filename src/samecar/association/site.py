"""All that is learnt about a set of cameras, period by period."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from io import BytesIO
from typing import NamedTuple

import numpy as np

from samecar.arrays import Doubles, Ints
from samecar.association.journeys import TRIP_GAP_SECONDS
from samecar.association.period import Period


class TransitTime(NamedTuple):
    """A way from one camera to another that vehicles take in a typical time."""

    origin: str
    destination: str
    legs: int
    median_seconds: float


@dataclass(frozen=True, eq=False)
class Site:
    """Cameras' looks and transit times, and how alike one vehicle's tracks are."""

    periods: Sequence[Period] = ()
    """In order of time."""

    @property
    def horizon(self) -> float:
        """The seconds around a sighting within which any track may be its next or its last."""
        return TRIP_GAP_SECONDS

    @property
    def time_tells(self) -> bool:
        """Whether times help to link the tracks, in periods that hold half of them or more."""
        telling = sum(period.track_count for period in self.periods if period.time_tells)
        return 2 * telling >= max(1, sum(period.track_count for period in self.periods))

    def period_of(self, times: Doubles) -> Ints:
        """Find the period that holds each time, or the last before it. NaN is in the latest."""
        return np.searchsorted([period.span[0] for period in self.periods[1:]], times, "right")

    def clock_faults(self) -> Mapping[str, float]:
        """Return the seconds by which each faulty clock is ahead, in the latest period."""
        return self.periods[-1].clock_faults if self.periods else {}

    def transits(self) -> list[TransitTime]:
        """List the links of the latest period, the busiest first."""
        if not self.periods or not (period := self.periods[-1]).is_dated:
            return []
        _, start, following, is_timed = period.observed
        first = np.flatnonzero(is_timed[-1] > 0.5)
        second, camera, names = following[-1, first], period.camera_of_track, period.cameras
        keys, seconds = camera[first] * len(names) + camera[second], start[second] - start[first]
        found = [
            TransitTime(names[key // len(names)], names[key % len(names)], count, float(median))
            for key, count in zip(*map(np.ndarray.tolist, np.unique_counts(keys)), strict=True)
            for median in [np.median(seconds[keys == key])]
        ]
        return sorted(found, key=lambda transit: -transit.legs)

    def to_bytes(self) -> bytes:
        """Write it as a NumPy archive, which needs no pickle to be read."""
        arrays = {
            f"{number}/{name}": array
            for number, period in enumerate(self.periods)
            for name, array in period.to_arrays().items()
        }
        np.savez(file := BytesIO(), allow_pickle=False, **arrays)
        return file.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Site":
        periods: dict[str, dict[str, np.ndarray]] = {}
        for key, array in np.load(BytesIO(data)).items():
            number, name = key.split("/")
            periods.setdefault(number, {})[name] = array
        return cls([Period.from_arrays(arrays) for arrays in periods.values()])
