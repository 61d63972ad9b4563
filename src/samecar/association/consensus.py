"""One answer from many samples: the journeys that most of them agree on."""

import numpy as np

from samecar.arrays import Ints
from samecar.association.compiling import compiled
from samecar.association.likelihood import LONGEST_JOURNEY, merge
from samecar.association.rules import Rules, log_prior

_AGREEMENT = 0.45


def consensus(samples: Ints, following: Ints, rules: Rules) -> Ints:
    """Join tracks by average linkage on how often they share a vehicle, the surest legs first.

    Both arrays have a row for each sample. Each track gets the row of its journey's first.
    """
    count = samples.shape[1]
    keys, votes = np.unique(
        (np.arange(count) * count + following)[following >= 0], return_counts=True
    )
    pairs = np.column_stack(np.divmod(keys[np.argsort(-votes, kind="stable")], count))
    return _join(samples.T.copy(), pairs, rules, np.array([0.9, 0.7, _AGREEMENT, _AGREEMENT]))


@compiled
def _join(labels: Ints, pairs: Ints, rules: Rules, levels: np.ndarray) -> Ints:
    count, draws = labels.shape
    first, following = np.arange(count), np.full(count, -1)
    journeys = np.empty((3, 2 * LONGEST_JOURNEY), np.int64)
    lengths = np.zeros(2, np.int64)
    for level in levels:
        for pair in pairs:
            if first[pair[0]] == first[pair[1]]:
                continue
            for side in range(2):
                track, lengths[side] = first[pair[side]], 0
                while track >= 0:
                    journeys[side, lengths[side]], track = track, following[track]
                    lengths[side] += 1
            shared = 0
            for one in journeys[0, : lengths[0]]:
                for other in journeys[1, : lengths[1]]:
                    for draw in range(draws):
                        shared += labels[one, draw] == labels[other, draw]
            if shared < level * draws * lengths[0] * lengths[1]:
                continue
            joined = journeys[2]
            length = merge(journeys[0], lengths[0], journeys[1], lengths[1], joined)
            if length <= LONGEST_JOURNEY and log_prior(rules, joined, length) > -np.inf:
                for place in range(length):
                    first[joined[place]] = joined[0]
                    following[joined[place]] = joined[place + 1] if place + 1 < length else -1
    return first
