"""The search for large sets, with its sizes scaled down to a few thousand rows."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score
from threadpoolctl import threadpool_limits

from benchmarks.synthetic import vehicles
from samecar.neighbours import approximate, search, sketch
from samecar.neighbours.clustering import pseudo_labels
from samecar.neighbours.search import rank_neighbours
from samecar.neighbours.space import Space
from tests.neighbours import literal

COUNT = 2000


@pytest.fixture
def attempts(monkeypatch):
    """Whether each approximate search passed its check. After two, the search is exact."""
    passed = []

    def offer_likely(*arguments):
        passed.append(approximate.offer_likely(*arguments))
        return passed[-1]

    monkeypatch.setattr(search, "offer_likely", offer_likely)
    monkeypatch.setattr(search, "EXACT_UP_TO", COUNT * 50)
    monkeypatch.setattr(approximate, "SKETCH_WIDTH", 48)
    monkeypatch.setattr(approximate, "_ROWS_A_JOB", 300)
    monkeypatch.setattr(sketch, "CELL_SIZE", 40)
    return passed


def recall(found, ranked_by):
    np.fill_diagonal(ranked_by, np.inf)
    weakest = np.sort(ranked_by, axis=1)[:, [-found.shape[1]]]
    assert (np.diff(np.sort(found), axis=1) > 0).all()
    return np.mean(np.take_along_axis(ranked_by, found, axis=1) >= weakest - 1e-6)


def test_labels_of_overlapping_clusters_agree_with_the_dense_procedure(attempts):
    features, ids, _ = vehicles(COUNT, 256, 15, decay=1, noise=0.8)
    expected = literal.pseudo_labels(features)
    assert 0.05 < adjusted_rand_score(ids, expected) < 0.99
    assert adjusted_rand_score(pseudo_labels(features), expected) > 0.99
    assert attempts[-1]


def test_more_cells_are_searched_if_the_first_are_too_few(attempts, monkeypatch):
    monkeypatch.setattr(approximate, "ROWS_SEARCHED", (1, COUNT))
    features, _, _ = vehicles(COUNT, 256, 65, decay=1)
    assert recall(rank_neighbours(Space.of(features), 30), features @ features.T) > 0.995
    assert attempts == [True]


def test_neighbours_of_neighbours_make_up_for_searching_few_cells(attempts, monkeypatch):
    monkeypatch.setattr(approximate, "ROWS_SEARCHED", (100,))
    features, _, _ = vehicles(COUNT, 256, 15, decay=1)
    assert recall(rank_neighbours(Space.of(features), 30), features @ features.T) > 0.95
    assert attempts == [True]


def test_cameras_tracks_and_partitions_apply_as_in_an_exact_search(attempts):
    features, ids, cameras = vehicles(COUNT, 256, 65, decay=1)
    tracks = np.where(cameras < 5, ids * 5 + cameras, -1)
    ranked_by = literal.cross_divided(features, [(0, 128), (64, 192), (128, 256)])
    ranked_by -= 0.2 * (cameras == cameras[:, None])
    ranked_by += 10 * ((tracks == tracks[:, None]) & (tracks >= 0))
    found = rank_neighbours(Space.of(features, 3), 10, cameras, 0.2, tracks)
    assert found[:, 0].tolist() == list(range(COUNT))
    assert recall(found, ranked_by) > 0.995
    assert attempts[-1]


def test_features_that_no_sketch_can_hold_are_searched_exactly(attempts):
    features = np.random.default_rng(0).standard_normal((COUNT, 512), np.float32)
    assert recall(rank_neighbours(Space.of(features), 30), literal.cosines(features, features)) == 1
    assert attempts == [False, False]


@pytest.mark.parametrize("jitter", [0, 1e-5])
def test_a_parked_vehicle_does_not_disturb_the_others(attempts, jitter):
    features, _, _ = vehicles(COUNT, 256, 15, decay=1)
    random = np.random.default_rng(0)
    features[500:] = random.normal(size=256) + jitter * random.normal(size=(COUNT - 500, 256))
    found = rank_neighbours(Space.of(features), 30)
    assert found[500:].min() >= 500
    assert recall(found, literal.cosines(features, features)) > 0.99
    assert attempts[-1]


@pytest.mark.parametrize("exact", [False, True])
def test_threads_never_change_the_result(attempts, monkeypatch, exact):
    monkeypatch.setattr(approximate, "ROWS_SEARCHED", (100,))
    if exact:
        monkeypatch.setattr(search, "EXACT_UP_TO", np.inf)
    features, _, cameras = vehicles(COUNT, 256, 15, decay=1)
    features[::3] = features[1::3]
    with threadpool_limits(3, "blas"):
        runs = [rank_neighbours(Space.of(features), 30, cameras, 0.1) for _ in range(2)]
    np.testing.assert_array_equal(*runs)
    assert any(attempts) != exact
