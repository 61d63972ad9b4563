from itertools import pairwise

import numpy as np
import pytest

from samecar.neighbours.clustering import pseudo_labels
from samecar.neighbours.cross_division import block_edges
from samecar.neighbours.space import Space
from tests.neighbours import literal

TABLE_7 = {1: [(0, 2048)], 2: [(0, 1366), (683, 2048)], 3: [(0, 1024), (512, 1536), (1024, 2048)]}


def uneven_rows(count, width):
    """Windows of very different lengths, so that each needs its own normalising."""
    rows, _ = literal.blobs(count, width)
    return rows * np.exp(
        np.random.default_rng(0).normal(size=(count, 1)) * np.linspace(-1, 1, width)
    ).astype("f")


def assert_equals_the_literal_sum(rows, partitions, windows):
    space, expected = Space.of(rows, partitions), literal.cross_divided(rows, windows)
    np.testing.assert_allclose(space.against(space), expected, atol=2e-6)
    firsts, seconds = np.indices(expected.shape).reshape(2, -1)
    paired = space.between(firsts, seconds).reshape(expected.shape)
    np.testing.assert_allclose(paired, expected, atol=2e-6)
    np.testing.assert_array_equal(paired, paired.T)


@pytest.mark.parametrize("partitions", TABLE_7)
def test_the_papers_windows(partitions):
    assert_equals_the_literal_sum(uneven_rows(40, 2048), partitions, TABLE_7[partitions])


@pytest.mark.parametrize(("width", "partitions"), [(3, 2), (10, 9), (101, 4), (896, 7), (2184, 16)])
def test_any_width_has_even_windows_that_overlap_by_half(width, partitions):
    edges = block_edges(width, partitions)
    assert (edges[0], edges[-1], len(edges)) == (0, width, partitions + 2)
    assert all(abs(stop - start - width / (partitions + 1)) < 1 for start, stop in pairwise(edges))
    windows = list(zip(edges, edges[2:], strict=False))
    assert_equals_the_literal_sum(uneven_rows(30, width), partitions, windows)


def test_a_window_of_zeros_has_a_cosine_of_zero():
    space = Space.of(np.array([[0, 0, 3, 4]], np.float32), 3)
    assert space.against(space).item() == pytest.approx(3 / 4)


def test_labels_come_from_the_divided_similarity():
    rows = uneven_rows(300, 24)
    expected = literal.labels(literal.cross_divided(rows, [(0, 12), (6, 18), (12, 24)]))
    np.testing.assert_array_equal(pseudo_labels(rows, partitions=3), expected)
    assert not np.array_equal(pseudo_labels(rows), expected)
