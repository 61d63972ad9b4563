"""Each row's k best candidates so far, during a neighbour search."""

from typing import NamedTuple

import numpy as np
from numba import njit

from samecar.arrays import Floats, Ints


class Shortlists(NamedTuple):
    """Best first, with ties to the lower index, so the order of offers has no effect.

    A candidate on its row's own camera scores `penalty` less. An empty place has index -1.
    """

    indices: Ints
    scores: Floats
    cameras: Ints
    penalty: float

    @classmethod
    def of_selves(cls, length: int, cameras: Ints, penalty: float) -> "Shortlists":
        """Start each row's list with the row itself, which nothing can displace."""
        shape = len(cameras), length
        lists = cls(np.full(shape, -1), np.full(shape, -np.inf, "f"), cameras, float(penalty))
        lists.indices[:, 0], lists.scores[:, 0] = np.arange(len(cameras)), np.inf
        return lists


@njit(inline="always")
def _offer(lists: Shortlists, row: int, candidate: int, similarity: np.float32) -> None:
    """Put a candidate in its place, unless it is too weak or is listed already."""
    indices, scores, score = lists.indices, lists.scores, similarity
    if lists.penalty and lists.cameras[row] == lists.cameras[candidate] >= 0:
        score = np.float32(similarity - lists.penalty)
    length = indices.shape[1]
    ahead = listed = 0
    # Counting takes no branches, which makes it faster than a search.
    for place in range(length):
        theirs, index = scores[row, place], indices[row, place]
        ahead += (theirs > score) | ((theirs == score) & (index < candidate))
        listed += index == candidate
    if ahead < length and not listed:
        for place in range(length - 1, ahead, -1):
            indices[row, place], scores[row, place] = (
                indices[row, place - 1],
                scores[row, place - 1],
            )
        indices[row, ahead], scores[row, ahead] = candidate, score


@njit(cache=True, nogil=True)
def offer_tile(lists: Shortlists, rows: Ints, columns: Ints, tile: Floats, both_ways: bool) -> None:
    """Offer each row to each column, and if asked the reverse. `tile` has their similarities."""
    weakest = lists.scores[:, -1][columns]
    for i, row in enumerate(rows):
        own = lists.scores[row, -1] if both_ways else np.float32(np.inf)
        for j, column in enumerate(columns):
            similarity = tile[i, j]
            if similarity >= weakest[j]:
                _offer(lists, column, row, similarity)
                weakest[j] = lists.scores[column, -1]
            if similarity >= own:
                _offer(lists, row, column, similarity)
                own = lists.scores[row, -1]
