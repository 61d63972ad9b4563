"""Fitting the appearance model without labels.

Logistic regression tells the journeys' own tracks from random others put in their place
(noise-contrastive estimation), and its log odds are then the likelihood ratio.
"""

import numpy as np

from samecar.arrays import Doubles, Floats, Ints, Mask
from samecar.association.appearance import EVIDENCE, REMEMBERED, Appearance, features_of
from samecar.association.chain import Chain
from samecar.association.compiling import compiled
from samecar.association.lanes import lane_mates
from samecar.association.looks_alone import LooksAlone
from samecar.association.normalisation import STEPS

PRIOR_WEIGHTS = np.array([-2.0, -1.2, 2.5, 1.7, 1.1, 0.3, -1.5, -3.0, 1.2])
"""One for each of `features_of`. A site with few tracks stays near these."""

_TRACKS_TO_DOUBT_THE_PRIOR = 800
_MOST_EXAMPLES, _MOST_STRANGERS = 3000, 30_000
# Tracks of other hours look less alike, in other light, than those that could be mistaken.
_STRANGER_REACH = 25
_PRIOR_PAIRS = 4
_LEAST_SPREAD = 0.25
_ENOUGH_TIMED = 0.3


def fit_appearance(
    model: Appearance,
    chain: Chain,
    is_timed: Floats,
    looks: LooksAlone | None,
    random: np.random.Generator,
    steps: int,
) -> Appearance:
    """Fit the weights to a sample of the journeys, and its timed legs if there are enough."""
    previous, vehicle, count = chain.previous, chain.first, len(chain.first)
    linked = np.flatnonzero(previous >= 0)
    timed = linked[is_timed[previous[linked]] > 0.5]
    by_time = looks is None and len(timed) >= _ENOUGH_TIMED * len(linked)
    model = model._replace(is_capped=not by_time)
    linked = random.permutation(timed if by_time else linked)[:_MOST_EXAMPLES]
    # Each stranger is from the lane of the track that it replaces, so only its look differs.
    replaced = np.resize(linked, min(_MOST_STRANGERS, len(linked) * count // 2))
    strangers = lane_mates(
        model.lane, replaced, random, _STRANGER_REACH if looks is None else count
    )
    is_other = vehicle[strangers] != vehicle[replaced]
    if looks is not None:
        is_other &= ~looks.has_mutual_match(model, previous, strangers, previous[replaced])
    if model.is_threshold or not is_other.any():
        return model
    tracks = np.concatenate([linked, strangers[is_other]])
    lasts = previous[np.concatenate([linked, replaced[is_other]])]
    features = _examples(model, previous, tracks, lasts)
    is_same = np.arange(len(tracks)) < len(linked)
    is_same[is_same] = _in_the_bulk(features[is_same, 2])
    counts = np.ones(len(tracks))
    if looks is not None:
        counts[~is_same] = looks.trust(model.scores[tracks, lasts][~is_same], features[~is_same, 2])
    weights, offset = model.weights, np.log(is_same.sum() / counts[~is_same].sum())
    precision = max(1, _TRACKS_TO_DOUBT_THE_PRIOR / count)
    for _ in range(steps):  # Newton's method, from the last round's weights.
        chance = 1 / (1 + np.exp(-(features @ weights + offset)))
        slope = features.T @ (counts * (is_same - chance)) + precision * (PRIOR_WEIGHTS - weights)
        curve = (features.T * (counts * chance * (1 - chance))) @ features
        step = np.linalg.solve(curve + precision * np.eye(len(weights)), slope)
        weights = weights + step / max(1, np.abs(step).max())
    return model._replace(weights=weights)


def _in_the_bulk(evidence: Doubles) -> Mask:
    """Leave out legs that look far less alike than the rest, or they would vouch for each other."""
    middle = np.median(evidence)
    spread = max(1.48 * np.median(np.abs(evidence - middle)), _LEAST_SPREAD)
    return evidence > middle - 3.5 * spread


def fit_affinity(model: Appearance, previous: Ints) -> Floats:
    """Average the evidence within journeys by pair of lanes, leaving out each fold's own tracks."""
    later, earlier, found = np.arange(len(previous)), previous, []
    for _ in range(REMEMBERED // 2):
        later, earlier = later[earlier >= 0], earlier[earlier >= 0]
        found.append((later, earlier))
        earlier = previous[earlier]
    later, earlier = np.concatenate(found, axis=1)
    evidence = EVIDENCE[128 + model.scores[later, earlier].astype(np.int64)]
    shape = model.affinity.shape
    cell = np.ravel_multi_index((later % shape[0], model.lane[later], model.lane[earlier]), shape)

    def total(weights: Doubles | None) -> np.ndarray:
        sums = np.bincount(cell, weights, model.affinity.size).reshape(shape)
        sums = sums + sums.transpose(0, 2, 1)
        return sums.sum(0) - sums

    usual = evidence.sum() / max(1, len(evidence))
    affinity = (total(evidence - usual) / (total(None) + _PRIOR_PAIRS)).astype(np.float32)
    # One lane shows the same side twice, so less likeness there means only a wrong link.
    return np.where(np.eye(shape[1], dtype=bool), np.maximum(affinity, 0), affinity)


def support_of_looks(model: Appearance, following: Ints) -> Floats:
    """Return, from 0 to 1, how far the legs like the one from each track look alike at all.

    Signals and headways make different vehicles follow each other punctually, which is no link.
    """
    first = np.flatnonzero(following >= 0)
    second, support = following[first], np.zeros(len(following), np.float32)
    pair = model.lane[first] * len(model.affinity[0]) + model.lane[second]
    kind = np.unique(pair, return_inverse=True)[1]
    mean = np.bincount(kind, model.scores[first, second] / STEPS) / np.bincount(kind)
    support[first] = mean[kind].clip(0, 1) ** 2
    return support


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
        features = features_of(model, journey[begin:], REMEMBERED - begin, tracks[row])
        for place in range(len(features)):
            out[row, place] = features[place]
    return out
