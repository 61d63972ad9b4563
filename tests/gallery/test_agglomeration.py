from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from samecar.gallery.agglomeration import Agglomeration, Group
from tests.gallery.support import random_vectors


@pytest.mark.parametrize("penalty", [0, 0.3])
@pytest.mark.parametrize("seed", range(3))
def test_it_is_scipys_average_linkage(seed, penalty):
    vectors, cameras = random_vectors(60, 6, seed), np.arange(60) % 4
    singles = [Group([n], vectors[n], Counter([str(cameras[n])])) for n in range(60)]
    joining = Agglomeration(singles, 0.4, penalty, lambda rows: True)
    joining.propose(combinations(range(60), 2))

    distances = 1 - vectors @ vectors.T + penalty * (cameras[:, None] == cameras)
    labels = fcluster(linkage(squareform(distances, checks=False), "average"), 0.6, "distance")
    expected = {frozenset(np.flatnonzero(labels == label)) for label in labels}
    assert {frozenset(group.rows) for group in joining.finish()} == expected
    assert 5 < len(expected) < 40
