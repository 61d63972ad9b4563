"""Search among many rows: cheap guesses propose, the features decide, and a sample checks."""

from collections.abc import Callable
from functools import partial
from threading import Lock

import numpy as np

from samecar.arrays import Ints
from samecar.neighbours.descent import offer_second_neighbours
from samecar.neighbours.exhaustive import offer_all
from samecar.neighbours.shortlists import Shortlists, offer_pairs
from samecar.neighbours.sketch import Sketch
from samecar.neighbours.space import Space
from samecar.threads import in_threads, spans

SKETCH_WIDTH, PROPOSALS_A_PLACE = 256, 4
ROWS_SEARCHED = (12_500, 50_000)
"""About how many rows are in the cells that each row searches: at first, and if that is too few."""
RECALL, RECALL_AMONG_MANY = 0.998, 0.96
"""The second applies where there are too many rows for each to search them all."""
_CHECKED_ROWS, _ROWS_A_JOB = 200, 2048
_AS_GOOD = 1e-5
"""A neighbour this close to the weakest true one counts as found, since equal rows tie."""
_SLOWEST_PROGRESS = 0.6
"""A kind of pass is repeated only if it left less than this share of the shortfall."""

Proposer = Callable[[Shortlists, Ints], None]


def offer_likely(lists: Shortlists, space: Space, effort: int) -> bool:
    """Fill the lists, and say whether a sample of them is close enough to an exact search's.

    `effort` multiplies the sketch's width and the number of rows that each row searches.
    """
    sample = np.random.default_rng(1).permutation(len(space))[:_CHECKED_ROWS]
    exact = lists.take(sample)
    offer_all(exact, space[sample], space)

    sketch = Sketch.of(space, effort * SKETCH_WIDTH)
    # Cell by cell, rows share their candidates, whose features are then still in the cache.
    order = np.concatenate(sketch.cells)
    enough = RECALL if len(space) <= effort * ROWS_SEARCHED[-1] else RECALL_AMONG_MANY

    def shortfall_after(propose: Proposer) -> float:
        _offer_proposed(lists, space, order, propose)
        return enough - float(np.mean(lists.scores[sample] >= exact.scores[:, -1:] - _AS_GOOD))

    for searched in ROWS_SEARCHED:
        share = effort * searched / len(space)
        shortfall = shortfall_after(partial(sketch.offer_cells, share=share))
        if lists.indices.min() < 0:
            continue
        for by_votes in (True, False):
            descend = partial(offer_second_neighbours, sketch=sketch.rows, by_votes=by_votes)
            before = np.inf
            while 0 < shortfall < _SLOWEST_PROGRESS * before:
                before = shortfall
                shortfall = shortfall_after(partial(descend, neighbours=lists.indices.copy()))
        if shortfall <= 0:
            return True
    return False


def _offer_proposed(lists: Shortlists, space: Space, order: Ints, propose: Proposer) -> None:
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
