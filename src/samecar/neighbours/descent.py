"""Neighbours' neighbours as candidates, as in NN-descent (Dong, Charikar and Li, 2011)."""

import numpy as np
from numba import njit

from samecar.arrays import Floats, Ints
from samecar.neighbours.shortlists import Shortlists, offer
from samecar.neighbours.space import dot


@njit(cache=True, nogil=True)
def offer_second_neighbours(
    lists: Shortlists, asking: Ints, neighbours: Ints, sketch: Floats, by_votes: bool
) -> None:
    """Offer each of the asking rows those neighbours of its neighbours that are new to it.

    They score their similarity in the sketch or, `by_votes`, the number of neighbours that name
    them. Votes cost less, and find what the sketch is blind to.
    """
    votes, fewest = np.zeros(len(neighbours), np.int32), 2 if by_votes else 1
    named = np.zeros(neighbours.shape[1] ** 2, np.int64)
    for place, row in enumerate(asking):
        count = 0
        for first in neighbours[row]:
            for second in neighbours[first]:
                named[count] = second
                count += votes[second] == 0
                votes[second] += 1
        for first in neighbours[row]:
            votes[first] = 0
        for second in named[:count]:
            if votes[second] >= fewest:
                score = np.float32(votes[second]) if by_votes else dot(sketch[row], sketch[second])
                if score >= lists.scores[place, -1]:
                    offer(lists, place, second, score)
            votes[second] = 0
