"""What was learnt from one window of tracks."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

import numpy as np

from samecar.arrays import Doubles, Floats, Ints
from samecar.association.lanes import lane_table
from samecar.association.normalisation import Normaliser
from samecar.association.transit import Observed, Transit, fit_transit

_ARRAYS = ("road_axes", "appearance_weights", "affinity")
_PLAIN = ("cameras", "is_dated", "time_tells", "is_capped", "span", "clock_faults")


@dataclass(frozen=True, eq=False)
class Period:
    """It numbers its own cameras. The transit model is kept as its legs, which take less room."""

    cameras: list[str]
    """The name "" is that of tracks with no camera."""
    road_axes: Doubles
    normaliser: Normaliser
    appearance_weights: Doubles
    """A row for tracks whose lanes are known, and one for those whose lanes are not."""
    affinity: Floats
    observed: Observed
    is_dated: bool
    """If not, no track had a time, and those in `observed` only put them in some order."""
    time_tells: bool
    """Whether look-alikes are nearer or farther in time than chance would have them."""
    is_capped: bool
    """As in `Appearance`."""
    span: tuple[float, float] = (-np.inf, np.inf)
    """The times that it answers for. It may have learnt from tracks outside them too."""
    clock_faults: Mapping[str, float] = field(default_factory=dict)
    """The seconds by which a camera is ahead, which have been taken off its times."""

    @property
    def track_count(self) -> int:
        """How many tracks lie in its span."""
        start = self.observed.start
        return int(
            np.searchsorted(start, self.span[1], "right") - np.searchsorted(start, self.span[0])
        )

    @cached_property
    def lanes(self) -> Ints:
        return lane_table(self.road_axes)

    @cached_property
    def transit(self) -> Transit:
        return fit_transit(self.observed, int(self.lanes.max()) + 1, folds=1)

    @cached_property
    def camera_of_track(self) -> Ints:
        return np.searchsorted(self.lanes[:, 1], self.observed.lane)

    @cached_property
    def revisits(self) -> float:
        """How much likelier than by chance a vehicle's two tracks in turn are to share a camera."""
        camera, following = self.camera_of_track, self.observed.following[-1]
        left, reached = camera[following >= 0], camera[following[following >= 0]]
        expected = (np.bincount(camera) / len(camera))[left].sum()
        return float((np.sum(left == reached) + 1) / (expected + 1))

    def codes(self, camera: Ints, names: tuple[str, ...]) -> Ints:
        """Turn a table's camera codes into ours. One that we do not have is -1."""
        ours = {name: code for code, name in enumerate(self.cameras)}
        return np.array([ours.get(name, -1) for name in (*names, "")])[camera]

    def to_arrays(self) -> dict[str, np.ndarray]:
        observed = self.observed
        return {
            "about": np.array(json.dumps({name: getattr(self, name) for name in _PLAIN})),
            **{name: getattr(self, name) for name in _ARRAYS},
            **{each.name: getattr(self.normaliser, each.name) for each in fields(Normaliser)},
            "lane": observed.lane.astype(np.int32),
            "start": observed.start,
            "following": observed.following.astype(np.int32),
            "is_timed": observed.is_timed,
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> "Period":
        lane, following = (arrays[name].astype(np.int64) for name in ("lane", "following"))
        return cls(
            normaliser=Normaliser(*(arrays[each.name][()] for each in fields(Normaliser))),
            observed=Observed(lane, arrays["start"], following, arrays["is_timed"]),
            **{name: arrays[name] for name in _ARRAYS},
            **json.loads(arrays["about"].item()),
        )
