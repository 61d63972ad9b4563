"""Re-ranking by k-reciprocal encoding (Zhong et al., 2017), with that paper's settings."""

from hashlib import blake2b

import numpy as np
from numba import njit

from samecar.arrays import Floats, Ints
from samecar.neighbours.jaccard import Encoding, encode, near
from samecar.neighbours.search import rank_neighbours
from samecar.neighbours.space import Space
from samecar.threads import in_threads, spans

K1, K2, LAMBDA = 20, 6, 0.3
FARTHEST_AMONG = 2000
SMALLEST_UNIT = 0.05
"""Keeps rounding errors small where all rows are nearly the same."""


class Reranker:
    """Encodes the queries and the gallery together. They may be one and the same array."""

    def __init__(self, queries: Floats, gallery: Floats) -> None:
        rows = [*queries] if gallery is queries else [*queries, *gallery]
        # Sorted by content, with equal rows answered by the first of them, so that the order of
        # the files cannot settle a tie.
        digests = np.array([blake2b(row.data, digest_size=16).digest() for row in rows])
        order = np.argsort(digests)
        places = np.searchsorted(digests[order], digests)
        self._queries, self._gallery = places[: len(queries)], places[-len(gallery) :]
        space = Space.of(np.array([rows[row] for row in order]))
        self._scales = _farthest(space)
        self._encoding = encode(space, rank_neighbours(space, K1 + 1), K2, self._scales)

    def rescore(self, cosines: Floats, span: slice) -> None:
        """Turn these queries' cosines with the gallery into one minus the re-ranked distance."""
        slopes = 2 * LAMBDA / self._scales[self._queries[span], None]
        cosines *= slopes
        cosines += 1 - slopes
        _take_off_jaccard(self._encoding, self._queries[span], self._gallery, cosines)


def _farthest(space: Space) -> Floats:
    """Find the paper's unit of distance: each row's greatest, here to a sample of the rows."""
    sample = space[:FARTHEST_AMONG]
    least = in_threads(lambda span: sample.against(space[span]).min(0), spans(len(space), 4000))
    return np.maximum(2 - 2 * np.concatenate(least), SMALLEST_UNIT)


@njit(cache=True, nogil=True)
def _take_off_jaccard(encoding: Encoding, queries: Ints, gallery: Ints, scores: Floats) -> None:
    count = len(encoding.by_image.starts) - 1
    scratch, distances = np.zeros(count, np.float32), np.zeros(count, np.float32)
    others = np.zeros(count, np.int64)
    for row, query in enumerate(queries):
        found = near(encoding, query, scratch, others, distances)
        for place in range(found):
            scratch[others[place]] = 1 - distances[place]
        for column, image in enumerate(gallery):
            scores[row, column] -= (1 - LAMBDA) * (1 - scratch[image])
        for place in range(found):
            scratch[others[place]] = 0
