import numpy as np
import pytest

from samecar.neighbours.shortlists import Shortlists, offer_tile


@pytest.mark.parametrize("seed", range(5))
def test_neither_order_nor_repeats_of_offers_matter(seed):
    random = np.random.default_rng(seed)
    similarity = random.integers(4, size=(20, 20)).astype(np.float32)
    similarity += similarity.T
    cameras = random.integers(-1, 2, size=20)
    lists = Shortlists.of_selves(7, cameras, 1)
    for rows in np.split(random.permutation(np.arange(40) % 20), 8):
        columns = random.permutation(20)
        offer_tile(lists, rows, columns, similarity[np.ix_(rows, columns)], seed % 2 == 0)

    ranked_by = similarity - ((cameras == cameras[:, None]) & (cameras >= 0))
    np.fill_diagonal(ranked_by, np.inf)
    np.testing.assert_array_equal(lists.indices, np.argsort(-ranked_by, kind="stable")[:, :7])
