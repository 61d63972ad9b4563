from collections import Counter

import numpy as np
import pytest

from samecar.neighbours.descent import offer_second_neighbours
from samecar.neighbours.shortlists import Shortlists


@pytest.mark.parametrize("by_votes", [False, True])
def test_the_best_new_second_neighbours_are_proposed(by_votes):
    random = np.random.default_rng(0)
    neighbours = np.argsort(random.random((50, 50)) - np.eye(50))[:, :6].copy()
    sketch, asking = random.standard_normal((50, 4), np.float32), random.permutation(50)[:20]
    lists = Shortlists.of_selves(1, np.full(50, -1), 0).blank(asking, 5)
    offer_second_neighbours(lists, asking, neighbours, sketch, by_votes)

    for row, found in zip(asking, lists.indices, strict=True):
        votes = Counter(neighbours[neighbours[row]].flat)
        scores = votes if by_votes else sketch @ sketch[row]
        new = [n for n in votes if n not in neighbours[row] and (votes[n] > 1 or not by_votes)]
        assert found[found >= 0].tolist() == sorted(new, key=lambda n: (-scores[n], n))[:5]
