"""The best few candidates so far for each row."""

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
    own_cameras: Ints
    candidates_cameras: Ints
    penalty: float

    @classmethod
    def of_selves(cls, length: int, cameras: Ints, penalty: float) -> "Shortlists":
        """Start each row's list with the row itself, which nothing can displace."""
        lists = cls(*_vacancies(len(cameras), length), cameras, cameras, float(penalty))
        lists.indices[:, 0], lists.scores[:, 0] = np.arange(len(cameras)), np.inf
        return lists

    def take(self, rows: Ints) -> "Shortlists":
        """Copy these rows' lists."""
        return self._replace(
            indices=self.indices[rows], scores=self.scores[rows], own_cameras=self.own_cameras[rows]
        )

    def blank(self, rows: Ints, length: int) -> "Shortlists":
        """Start empty lists for these rows, under the same penalty."""
        indices, scores = _vacancies(len(rows), length)
        return self._replace(indices=indices, scores=scores, own_cameras=self.own_cameras[rows])


def _vacancies(count: int, length: int) -> tuple[Ints, Floats]:
    return np.full((count, length), -1), np.full((count, length), -np.inf, np.float32)


@njit(cache=True, nogil=True, inline="always")
def offer(lists: Shortlists, row: int, candidate: int, similarity: np.float32) -> None:
    """Put a candidate in its place, unless it is too weak or is listed already."""
    indices, scores, score = lists.indices, lists.scores, similarity
    if lists.penalty and lists.own_cameras[row] == lists.candidates_cameras[candidate] >= 0:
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
def offer_tile(lists: Shortlists, rows: Ints, candidates: Ints, tile: Floats) -> None:
    """Offer every candidate to every row. `tile` has their similarities."""
    for i, row in enumerate(rows):
        weakest = lists.scores[row, -1]
        for j in range(len(candidates)):
            if tile[i, j] >= weakest:
                offer(lists, row, candidates[j], tile[i, j])
                weakest = lists.scores[row, -1]


@njit(cache=True, nogil=True)
def offer_pairs(lists: Shortlists, rows: Ints, candidates: Ints, similarities: Floats) -> None:
    """Offer each candidate to its own row."""
    for pair, row in enumerate(rows):
        if similarities[pair] >= lists.scores[row, -1]:
            offer(lists, row, candidates[pair], similarities[pair])
