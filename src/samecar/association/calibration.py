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
from samecar.association.normalisation import STEPS, Scores

PRIOR_WEIGHTS = np.array([-2.0, -1.2, 2.5, 1.7, 1.1, 0.3, -1.5, -3.0, 1.2])
"""One for each of `features_of`. A site with few tracks stays near these."""

_TRACKS_TO_DOUBT_THE_PRIOR = 1500
_MOST_EXAMPLES, _MOST_STRANGERS = 3000, 30_000
_PRIOR_PAIRS = 4
_ENOUGH_TIMED = 0.3
_CLEAR_MATCH = 3 * STEPS


def fit_appearance(
    model: Appearance,
    chain: Chain,
    is_timed: Floats,
    best_in_lane: Scores | None,
    random: np.random.Generator,
    steps: int,
) -> Appearance:
    """Fit the weights to a sample of the journeys.

    The legs that kept to a typical time are the examples, if there are enough. Where only looks make the links, many true pairs are still apart. As strangers they would teach
    that a close match means little, and fewer still would be linked. So, given each track's best
    score in each lane, two that are each other's best are not taken for strangers.
    """
    previous, vehicle, count = chain.previous, chain.first, len(chain.first)
    linked = np.flatnonzero(previous >= 0)
    timed = linked[is_timed[previous[linked]] > 0.5]
    by_time = best_in_lane is None and len(timed) >= _ENOUGH_TIMED * len(linked)
    model = model._replace(is_capped=not by_time)
    linked = random.permutation(timed if by_time else linked)[:_MOST_EXAMPLES]
    # Each stranger is from the lane of the track that it replaces, so only its look differs.
    replaced = np.resize(linked, min(_MOST_STRANGERS, len(linked) * count // 8))
    strangers = lane_mates(model.lane, replaced, random)
    is_other = vehicle[strangers] != vehicle[replaced]
    if best_in_lane is not None:
        is_other &= ~_has_mutual_match(model, best_in_lane, previous, strangers, previous[replaced])
    if model.is_threshold or not is_other.any():
        return model
    tracks = np.concatenate([linked, strangers[is_other]])
    lasts = previous[np.concatenate([linked, replaced[is_other]])]
    features = _examples(model, previous, tracks, lasts)
    is_same = np.arange(len(tracks)) < len(linked)
    weights, offset = model.weights, np.log(len(linked) / is_other.sum())
    precision = max(1, _TRACKS_TO_DOUBT_THE_PRIOR / count)
    for _ in range(steps):  # Newton's method, from the last round's weights.
        chance = 1 / (1 + np.exp(-(features @ weights + offset)))
        slope = features.T @ (is_same - chance) + precision * (PRIOR_WEIGHTS - weights)
        curve = (features.T * (chance * (1 - chance))) @ features
        step = np.linalg.solve(curve + precision * np.eye(len(weights)), slope)
        weights = weights + step / max(1, np.abs(step).max())
    return model._replace(weights=weights)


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
    return (total(evidence - usual) / (total(None) + _PRIOR_PAIRS)).astype(np.float32)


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


def best_scores(scores: Scores, lane: Ints) -> Scores:
    """Return each track's best score with another track of each lane."""
    np.fill_diagonal(scores, -128)
    codes = range(lane.max() + 1)
    return np.stack([scores[lane == code].max(0, initial=-128) for code in codes], axis=1)


def _has_mutual_match(
    model: Appearance, best: Scores, previous: Ints, tracks: Ints, member: Ints
) -> Mask:
    """Whether each track and any in the journey that ends at `member` are each other's best."""
    found = np.zeros(len(tracks), bool)
    for _ in range(REMEMBERED):
        rivals = np.maximum(best[tracks, model.lane[member]], best[member, model.lane[tracks]])
        found |= (member >= 0) & (model.scores[tracks, member] >= rivals.clip(_CLEAR_MATCH))
        member = np.where(member >= 0, previous[member], -1)
    return found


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
