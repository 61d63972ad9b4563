"""The appearance model: how much likelier a track's look is for a vehicle than for a stranger.

The log likelihood ratio is linear in a few features of the track's scores with the vehicle's
earlier tracks. Logistic regression between the journeys' own tracks and random others fits it
(noise-contrastive estimation), so it needs no labels.
"""

from typing import NamedTuple

import numpy as np

from samecar.arrays import Doubles, Ints
from samecar.association.compiling import compiled, inner
from samecar.association.normalisation import STEPS, Scores

REMEMBERED = 12
"""A track is compared with so many of its vehicle's latest tracks."""

PRIOR_WEIGHTS = np.array([-1.6, -1.0, 1.9, 1.9, 0.8, 0.3, -1.5])
"""For the features of `_features`. A site with few tracks stays near these."""

_PRIOR_PRECISION = 8.0
_MOST_EXAMPLES, _MOST_STRANGERS = 3000, 30_000
# Look-alikes make the strangers' tail heavy, so the evidence grows less than linearly.
_EVIDENCE = np.arcsinh(np.arange(-128, 128) / (2 * STEPS))
_LOGS = np.log(np.arange(1, REMEMBERED + 1))
_ABOVE_THE_THRESHOLD = 20.0


class Appearance(NamedTuple):
    """The model, with the tracks that it is applied to."""

    scores: Scores
    vehicle_class: Ints
    weights: Doubles
    is_threshold: bool = False
    """Whether the scores are margins over a user's threshold, which then decides alone."""


@inner
def _features(
    model: Appearance, journey: Ints, length: int, track: int
) -> tuple[float, float, float, float, float, float, float]:
    count = min(length, REMEMBERED)
    best, total, agreeing, differing = -128, 0, 0, 0
    own = model.vehicle_class[track]
    for place in range(length - count, length):
        score = model.scores[track, journey[place]]
        best, total = max(best, score), total + score
        if own >= 0:
            other = model.vehicle_class[journey[place]]
            agreeing += other == own
            differing += other >= 0 and other != own
    size, mean = _LOGS[count - 1], _EVIDENCE[128 + int(total / count)]
    return 1.0, size, _EVIDENCE[128 + best], mean, mean * size, agreeing / count, differing / count


@inner
def log_ratio(model: Appearance, journey: Ints, length: int, track: int) -> float:
    """Return the evidence that `track` shows the vehicle of the journey's first `length` tracks."""
    if model.is_threshold:
        margin = 0.0
        for place in range(length):
            margin += model.scores[track, journey[place]] / length
        return _ABOVE_THE_THRESHOLD + margin / STEPS if margin >= 0 else -np.inf
    features = _features(model, journey, length, track)
    total = 0.0
    for place in range(len(features)):
        total += features[place] * model.weights[place]
    return total


def pair_log_ratios(model: Appearance) -> Doubles:
    """Return the evidence of one pair of tracks for each score, counted from -128."""
    if model.is_threshold:
        return np.where(np.arange(-128, 128) >= 0, _ABOVE_THE_THRESHOLD + _EVIDENCE, -np.inf)
    return model.weights[0] + (model.weights[2] + model.weights[3]) * _EVIDENCE


def fit_appearance(
    model: Appearance, previous: Ints, vehicle: Ints, lane: Ints, random: np.random.Generator
) -> Appearance:
    """Fit the weights to some journeys, given as each track's predecessor and its label."""
    linked = random.permutation(np.flatnonzero(previous >= 0))[:_MOST_EXAMPLES]
    if model.is_threshold or not len(linked):
        return model
    # Each stranger is from the lane of the track that it replaces, so only its look differs.
    replaced = np.resize(linked, min(_MOST_STRANGERS, len(linked) * len(lane) // 8))
    by_lane, sizes = np.argsort(lane, kind="stable"), np.bincount(lane)
    lanes = lane[replaced]
    strangers = by_lane[(np.cumsum(sizes) - sizes)[lanes] + random.integers(sizes[lanes])]
    is_other = vehicle[strangers] != vehicle[replaced]
    if not is_other.any():
        return model
    tracks = np.concatenate([linked, strangers[is_other]])
    lasts = previous[np.concatenate([linked, replaced[is_other]])]
    features = _examples(model, previous, tracks, lasts)
    is_same = np.arange(len(tracks)) < len(linked)
    weights, offset = model.weights, np.log(len(linked) / is_other.sum())
    for _ in range(3):  # Newton's method, from the last round's weights.
        chance = 1 / (1 + np.exp(-(features @ weights + offset)))
        slope = features.T @ (is_same - chance) + _PRIOR_PRECISION * (PRIOR_WEIGHTS - weights)
        curve = (features.T * (chance * (1 - chance))) @ features
        step = np.linalg.solve(curve + _PRIOR_PRECISION * np.eye(len(weights)), slope)
        weights = weights + step / max(1, np.abs(step).max())
    return model._replace(weights=weights)


@compiled
def _examples(model: Appearance, previous: Ints, tracks: Ints, lasts: Ints) -> Doubles:
    """Return the features of each track as the one that follows each of `lasts`."""
    out = np.empty((len(tracks), len(model.weights)))
    journey = np.empty(REMEMBERED, np.int64)
    for row in range(len(tracks)):
        begin, earlier = REMEMBERED, lasts[row]
        while begin and earlier >= 0:
            begin -= 1
            journey[begin], earlier = earlier, previous[earlier]
        features = _features(model, journey[begin:], REMEMBERED - begin, tracks[row])
        for place in range(len(features)):
            out[row, place] = features[place]
    return out
