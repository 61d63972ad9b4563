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
    cameras: Ints
    penalty: float

    @classmethod
    def empty(cls, count: int, length: int, cameras: Ints, penalty: float) -> "Shortlists":
        indices = np.full((count, length), -1)
        return cls(indices, np.full((count, length), -np.inf, np.float32), cameras, float(penalty))

    @classmethod
    def of_selves(cls, length: int, cameras: Ints, penalty: float) -> "Shortlists":
        """Start each row's list with the row itself, which nothing can displace."""
        lists = cls.empty(len(cameras), length, cameras, penalty)
        lists.indices[:, 0], lists.scores[:, 0] = np.arange(len(cameras)), np.inf
        return lists


@njit(cache=True, nogil=True)
def offer(lists: Shortlists, row: int, candidate: int, similarity: np.float32) -> None:
    """Put a candidate in its place, unless it is too weak or is listed already."""
    score = similarity
    if lists.penalty and lists.cameras[row] == lists.cameras[candidate] >= 0:
        score = np.float32(similarity - lists.penalty)
    indices, scores = lists.indices[row], lists.scores[row]
    place = len(indices) - 1
    if score < scores[place] or (score == scores[place] and candidate > indices[place]):
        return
    listed = 0
    for other in range(len(indices)):
        listed += indices[other] == candidate
    if listed:
        return
    while place and (
        score > scores[place - 1] or (score == scores[place - 1] and candidate < indices[place - 1])
    ):
        indices[place], scores[place] = indices[place - 1], scores[place - 1]
        place -= 1
    indices[place], scores[place] = candidate, score


@njit(cache=True, nogil=True)
def offer_tile(lists: Shortlists, rows: Ints, candidates: Ints, tile: Floats) -> None:
    """Offer every candidate to every row. `tile` has their similarities."""
    for i, row in enumerate(rows):
        weakest = lists.scores[row, -1]
        for j in range(len(candidates)):
            if tile[i, j] >= weakest:
                offer(lists, row, candidates[j], tile[i, j])
                weakest = lists.scores[row, -1]
