"""Exact search: every pair is compared, a tile at a time."""

from itertools import combinations_with_replacement
from threading import Lock

import numpy as np

from samecar.arrays import Ints
from samecar.neighbours.shortlists import Shortlists, offer_tile
from samecar.neighbours.space import Space
from samecar.threads import in_threads, spans

TILE = 1000


def offer_each_other(lists: Shortlists, rows: Ints, space: Space) -> None:
    """Compare all pairs of `rows`, whose features are `space`, each pair once."""
    writing = Lock()

    def compare(pair: tuple[slice, slice]) -> None:
        first, second = pair
        tile = space[first].against(space[second])
        turned = np.ascontiguousarray(tile.T)
        with writing:
            offer_tile(lists, rows[first], rows[second], tile)
            if first != second:
                offer_tile(lists, rows[second], rows[first], turned)

    in_threads(compare, combinations_with_replacement(spans(len(rows), TILE), 2))


def offer_all(lists: Shortlists, asking: Space, space: Space) -> None:
    """Offer all of `space` to a few rows, whose features are `asking`."""
    writing = Lock()

    def compare(span: slice) -> None:
        tile = asking.against(space[span])
        with writing:
            offer_tile(lists, np.arange(len(asking)), np.arange(span.start, span.stop), tile)

    in_threads(compare, spans(len(space), 4 * TILE))
