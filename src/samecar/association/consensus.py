"""One answer from many samples: the journeys that most of them agree on."""

import numpy as np

from samecar.arrays import Doubles, Ints
from samecar.association.chain import Chain, merge, read, write
from samecar.association.compiling import compiled, inner
from samecar.association.journeys import TRIP_GAP_SECONDS
from samecar.association.likelihood import LONGEST_JOURNEY
from samecar.association.rules import Rules, log_prior

_AGREEMENT = (0.9, 0.7, 0.45, 0.45)
# A wrong return puts no false leg on a road, and a missed one counts a vehicle twice.
_AGREEMENT_OF_A_RETURN = 0.25


def consensus(samples: Ints, following: Ints, rules: Rules, start: Doubles) -> Ints:
    """Join tracks by average linkage on how often they share a vehicle, the surest legs first.

    Both arrays have a row for each sample. Each track gets the row of its journey's first.
    """
    count = samples.shape[1]
    keys, votes = np.unique(
        (np.arange(count) * count + following)[following >= 0], return_counts=True
    )
    pairs = np.column_stack(np.divmod(keys[np.argsort(-votes, kind="stable")], count))
    labels, chain = samples.T.copy(), Chain.of_singles(count)
    for level in _AGREEMENT:
        _join(labels, pairs, rules, chain, level)
    is_return = np.diff(start[pairs])[:, 0] > TRIP_GAP_SECONDS
    _join(labels, pairs[is_return], rules, chain, _AGREEMENT_OF_A_RETURN)
    return chain.first


@compiled
def _join(labels: Ints, pairs: Ints, rules: Rules, chain: Chain, level: float) -> None:
    buffers = np.empty((3, 2 * LONGEST_JOURNEY), np.int64)
    one, other, joined = buffers[0], buffers[1], buffers[2]
    for row in range(len(pairs)):
        firsts = chain.first[pairs[row, 0]], chain.first[pairs[row, 1]]
        if firsts[0] == firsts[1]:
            continue
        in_one, in_other = read(chain, firsts[0], one), read(chain, firsts[1], other)
        if _agreement(labels, one[:in_one], other[:in_other]) >= level:
            length = merge(one, in_one, other, in_other, joined)
            if length <= LONGEST_JOURNEY and log_prior(rules, joined, length) > -np.inf:
                write(chain, joined, length, 0.0)


@inner
def _agreement(labels: Ints, some: Ints, others: Ints) -> float:
    shared = 0
    for one in some:
        for other in others:
            for draw in range(labels.shape[1]):
                shared += labels[one, draw] == labels[other, draw]
    return shared / (labels.shape[1] * len(some) * len(others))
