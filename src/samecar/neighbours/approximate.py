"""Search among many rows: a sketch proposes, the features decide, and a sample checks.

Proposals come first from the sketch's nearest cells, as in an inverted file, and then from
neighbours' neighbours, as in NN-descent (Dong, Charikar and Li, 2011).
"""

from collections.abc import Callable
from functools import partial
from threading import Lock

import numpy as np

from samecar.arrays import Ints
from samecar.neighbours.exhaustive import offer_all
from samecar.neighbours.shortlists import Shortlists, offer_pairs
from samecar.neighbours.sketch import Sketch
from samecar.neighbours.space import Space
from samecar.neighbours.threads import in_threads, spans

SKETCH_WIDTH, MOST_SEARCHED = 256, 50_000
PROPOSALS_A_PLACE = 4
RECALL, RECALL_AMONG_MANY = 0.998, 0.96
"""The second applies where there are too many rows for each to search them all."""
_CHECKED_ROWS, _ROWS_A_JOB = 200, 2048
_AS_GOOD = 1e-5
"""A neighbour this close to the weakest true one counts as found, since equal rows tie."""


def offer_likely(lists: Shortlists, space: Space, effort: int) -> bool:
    """Fill the lists, and say whether a sample of them is close enough to an exact search's.

    `effort` multiplies the sketch's width and the most rows that each row searches.
    """
    sample = np.random.default_rng(1).permutation(len(space))[:_CHECKED_ROWS]
    exact = lists.take(sample)
    offer_all(exact, space[sample], space)

    def recall() -> float:
        return float(np.mean(lists.scores[sample] >= exact.scores[:, -1:] - _AS_GOOD))

    sketch = Sketch.of(space, effort * SKETCH_WIDTH)
    affordable = effort * MOST_SEARCHED / len(space)
    enough = RECALL if affordable >= 1 else RECALL_AMONG_MANY
    # Twice what the sample needs leaves room for the kinds of row that it lacks.
    share = min(affordable, 2 * np.quantile(sketch.shares_needed(sample, exact.indices), enough))
    # Cell by cell, rows share their candidates, whose features are then still in the cache.
    order = np.concatenate(sketch.cells)
    _offer_proposed(lists, space, order, partial(sketch.offer_cells, share=share))
    if lists.indices.min() < 0:
        return False
    gain, found = 1.0, recall()
    while found < enough and gain > (enough - found) / 2:
        propose = partial(sketch.offer_second_neighbours, neighbours=lists.indices.copy())
        _offer_proposed(lists, space, order, propose)
        gain, found = recall() - found, recall()
    return found >= enough


def _offer_proposed(
    lists: Shortlists, space: Space, order: Ints, propose: Callable[[Shortlists, Ints], None]
) -> None:
    """Compare each row with its best proposals in full, and offer each to the other."""
    writing = Lock()

    def compare(span: slice) -> None:
        asking = order[span]
        proposals = lists.blank(asking, PROPOSALS_A_PLACE * lists.indices.shape[1])
        propose(proposals, asking)
        filled = proposals.indices >= 0
        rows, partners = np.repeat(asking, filled.sum(axis=1)), proposals.indices[filled]
        similarities = space.between(rows, partners)
        with writing:
            offer_pairs(lists, rows, partners, similarities)
            offer_pairs(lists, partners, rows, similarities)

    in_threads(compare, spans(len(order), _ROWS_A_JOB))
