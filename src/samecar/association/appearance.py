"""The appearance model: how much likelier a track's look is for a vehicle than for a stranger.

The log likelihood ratio is linear in a few features of the track's scores with the vehicle's
earlier tracks. `calibration` fits the weights.
"""

from typing import NamedTuple

import numpy as np

from samecar.arrays import Doubles, Floats, Ints
from samecar.association.compiling import inlined
from samecar.association.normalisation import STEPS, Scores

REMEMBERED = 12
"""A track is compared with so many of its vehicle's latest tracks."""

# Look-alikes make the strangers' tail heavy, so the evidence grows less than linearly.
EVIDENCE = np.arcsinh(np.arange(-128, 128) / (2 * STEPS))
_LOGS = np.log(np.arange(1, REMEMBERED + 1))
# What the best score can show, given how often real strangers reach it, and what the rest add.
_MOST = -1.6, 4.6, 1.0
# Either outweighs any timing, and a person's verdict outweighs both.
_ABOVE_THE_THRESHOLD, _BELOW_THE_THRESHOLD = 20.0, -60.0


class Appearance(NamedTuple):
    """The model, with the tracks that it is applied to."""

    scores: Scores
    vehicle_class: Ints
    lane: Ints
    affinity: Floats
    """By fold and two lanes, how much more alike than usual a vehicle's tracks there are. It is
    low where one sees the front and the other the rear, so less is asked of such a pair."""
    weights: Doubles
    is_threshold: bool = False
    """Whether the scores are margins over a user's threshold, which then decides alone."""
    is_capped: bool = False
    """Whether the weights were learnt without the help of time. By looks alone, each track's
    nearest stranger could pass for its partner, so no more is believed than `_MOST`."""


@inlined
def features_of(model: Appearance, journey: Ints, length: int, track: int) -> tuple[float, ...]:
    """Describe how `track` compares with the journey's first `length` tracks."""
    count = min(length, REMEMBERED)
    best, total, agreeing, differing = -128, 0, 0, 0
    own, fold, affinity = model.vehicle_class[track], track % len(model.affinity), -np.inf
    for place in range(length - count, length):
        score = model.scores[track, journey[place]]
        best, total = max(best, score), total + score
        affinity = max(
            affinity, model.affinity[fold, model.lane[track], model.lane[journey[place]]]
        )
        if own >= 0:
            other = model.vehicle_class[journey[place]]
            agreeing += other == own
            differing += other >= 0 and other != own
    size, top, mean = _LOGS[count - 1], EVIDENCE[128 + best], EVIDENCE[128 + int(total / count)]
    by_class = agreeing / count, differing / count
    return (1.0, size, top, mean, mean * size) + by_class + (affinity, affinity * top)  # noqa: RUF005


@inlined
def log_ratio(model: Appearance, journey: Ints, length: int, track: int) -> float:
    """Return the evidence that `track` shows the vehicle of the journey's first `length` tracks."""
    if model.is_threshold:
        margin = 0.0
        for place in range(length):
            margin += model.scores[track, journey[place]] / length
        return _ABOVE_THE_THRESHOLD + margin / STEPS if margin >= 0 else _BELOW_THE_THRESHOLD
    features = features_of(model, journey, length, track)
    total = 0.0
    for place in range(len(features)):
        total += features[place] * model.weights[place]
    most = _MOST[0] + _MOST[1] * features[2] + _MOST[2] * features[4]
    return min(total, most) if model.is_capped else total
