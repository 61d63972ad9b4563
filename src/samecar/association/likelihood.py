"""How well one vehicle explains some tracks. Linking and search both decide by this number."""

from typing import NamedTuple

import numpy as np

from samecar.arrays import Doubles, Ints
from samecar.association.appearance import Appearance, log_ratio
from samecar.association.compiling import inlined, inner
from samecar.association.rules import Rules, log_prior
from samecar.association.transit import Transit, context, densities

LONGEST_JOURNEY = 256
"""The most tracks that one vehicle has in one window."""

_MORE_WITNESSES, _LOOK_ALIKE_LIMIT = 0.7, 7.0


class Scene(NamedTuple):
    """Tracks in order of time, with the models that explain them."""

    lane: Ints
    start: Doubles
    rate: Doubles
    """The tracks a second in its lane at its time, which is what chance would give. It is
    higher in hours when more of them are new vehicles."""
    appearance: Appearance
    transit: Transit
    rules: Rules
    trip_gap: float
    """The seconds unseen after which a vehicle is on another trip."""


@inner
def log_likelihood(scene: Scene, journey: Ints, length: int) -> float:
    """Score a journey's first `length` tracks, which are in order, against unrelated traffic."""
    if length == 0:
        return 0.0
    if length > LONGEST_JOURNEY:
        return -np.inf
    total = log_prior(scene.rules, journey, length)
    if total == -np.inf:
        return total
    return total + _by_time(scene, journey, length) + _by_look(scene, journey, length)


@inlined
def _by_time(scene: Scene, journey: Ints, length: int) -> float:
    transit, folds = scene.transit, len(scene.transit.timed)
    before, last = -1, journey[0]
    total, ratio = 0.0, transit.birth[scene.lane[last]]
    for place in range(1, length):
        track, lane = journey[place], scene.lane[last]
        seconds = scene.start[track] - scene.start[last]
        timed, untimed = densities(transit, last % folds, before, lane, scene.lane[track], seconds)
        ratio *= (timed + untimed) / scene.rate[track]
        before, last = lane, track
        if place % 8 == 0:  # A longer product could underflow.
            total, ratio = total + np.log(ratio), 1.0
    ending = transit.outcomes[last % folds, context(transit, before, scene.lane[last]), -1]
    return total + np.log(ratio * ending)


@inlined
def _by_look(scene: Scene, journey: Ints, length: int) -> float:
    """Compare each track with the earlier ones of its trip, and each trip with the earlier trips.

    Every track of one taxi looks like every track of another, so a trip's many tracks count for
    little more than one.
    """
    total, begin = 0.0, 0
    for end in range(1, length + 1):
        if (
            end < length
            and scene.start[journey[end]] - scene.start[journey[end - 1]] <= scene.trip_gap
        ):
            total += log_ratio(scene.appearance, journey[begin:], end - begin, journey[end])
            continue
        if begin:
            mean = 0.0
            for place in range(begin, end):
                mean += log_ratio(scene.appearance, journey, begin, journey[place]) / (end - begin)
            together = mean * (1 + _MORE_WITNESSES * np.log(end - begin))
            total += min(together, max(mean, _LOOK_ALIKE_LIMIT))
        begin = end
    return total
