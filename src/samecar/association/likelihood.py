"""How well one vehicle explains some tracks. Linking and search both decide by this number."""

from typing import NamedTuple

import numpy as np

from samecar.arrays import Doubles, Ints
from samecar.association.appearance import Appearance, log_ratio
from samecar.association.compiling import inner
from samecar.association.rules import Rules, log_prior
from samecar.association.transit import Transit, context, densities

LONGEST_JOURNEY = 256
"""The most tracks that one vehicle has in one window."""


class Scene(NamedTuple):
    """Tracks in order of time, with the models that explain them."""

    lane: Ints
    start: Doubles
    rate: Doubles
    """The tracks a second in its lane at its time, which is what chance would give."""
    appearance: Appearance
    transit: Transit
    rules: Rules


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
    transit, folds = scene.transit, len(scene.transit.timed)
    before, last = -1, journey[0]
    ratio = transit.birth[scene.lane[last]]
    for place in range(1, length):
        track, lane = journey[place], scene.lane[last]
        seconds = scene.start[track] - scene.start[last]
        timed, untimed = densities(transit, last % folds, before, lane, scene.lane[track], seconds)
        ratio *= (timed + untimed) / scene.rate[track]
        total += log_ratio(scene.appearance, journey, place, track)
        before, last = lane, track
        if place % 8 == 0:  # A longer product could underflow.
            total, ratio = total + np.log(ratio), 1.0
    ending = transit.outcomes[last % folds, context(transit, before, scene.lane[last]), -1]
    return total + np.log(ratio * ending)


@inner
def merge(one: Ints, one_length: int, other: Ints, other_length: int, out: Ints) -> int:
    """Write two journeys' tracks to `out` in order, and return how many there are."""
    left = right = 0
    for place in range(one_length + other_length):
        if right == other_length or (left < one_length and one[left] < other[right]):
            out[place] = one[left]
            left += 1
        else:
            out[place] = other[right]
            right += 1
    return one_length + other_length
