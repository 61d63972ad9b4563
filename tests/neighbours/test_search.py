"""The search for large sets, with its sizes scaled down to a few thousand rows."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score
from threadpoolctl import threadpool_limits

from benchmarks.synthetic import vehicles
from samecar.neighbours import cells, search
from samecar.neighbours.clustering import pseudo_labels
from samecar.neighbours.search import rank_neighbours
from samecar.neighbours.space import Space
from tests.neighbours import literal

COUNT = 2000


@pytest.fixture(params=["on", "off"])
def shares(request, monkeypatch):
    """The share of the rows that each search would visit through its cells."""
    found, probes_for = [], cells.Cells.probes_for

    def recorded(*arguments):
        probes, share = probes_for(*arguments)
        found.append(share)
        return probes, share

    monkeypatch.setenv("SAMECAR_KERNELS", request.param)
    monkeypatch.setattr(cells.Cells, "probes_for", recorded)
    monkeypatch.setattr(search, "EXACT_UP_TO", 100)
    monkeypatch.setattr(search, "_ROWS_A_TILE", 300)
    monkeypatch.setattr(cells, "CELL_SIZE", 20)
    return found


def recall(found, ranked_by):
    np.fill_diagonal(ranked_by, np.inf)
    weakest = np.sort(ranked_by, axis=1)[:, [-found.shape[1]]]
    assert (np.diff(np.sort(found), axis=1) > 0).all()
    return np.mean(np.take_along_axis(ranked_by, found, axis=1) >= weakest - 1e-4)


def test_labels_of_overlapping_clusters_agree_with_the_dense_procedure(shares):
    features, ids, _ = vehicles(COUNT, 256, 15, decay=1, noise=0.8)
    expected = literal.pseudo_labels(features)
    assert 0.05 < adjusted_rand_score(ids, expected) < 0.99
    assert adjusted_rand_score(pseudo_labels(features), expected) > 0.99
    assert shares[0] < 0.45


@pytest.mark.parametrize(("decay", "width"), [(1, 256), (0.7, 255), (0.3, 64)])
def test_the_promised_share_of_neighbours_is_found(shares, decay, width):
    features, _, _ = vehicles(COUNT, width, 65, decay)
    assert recall(rank_neighbours(Space.of(features), 30), features @ features.T) > 0.993
    assert shares[0] < 0.45


def test_a_row_whose_cells_hold_too_few_is_compared_with_all(shares, monkeypatch):
    monkeypatch.setattr(search, "RECALL", 0.1)
    features, _, _ = vehicles(COUNT, 64, 15, decay=1)
    assert rank_neighbours(Space.of(features), 30).min() == 0


def test_cameras_tracks_and_partitions_apply_as_in_an_exact_search(shares):
    features, ids, cameras = vehicles(COUNT, 256, 65, decay=1)
    tracks = np.where(cameras < 5, ids * 5 + cameras, -1)
    ranked_by = literal.cross_divided(features, [(0, 128), (64, 192), (128, 256)])
    ranked_by -= 0.2 * (cameras == cameras[:, None])
    ranked_by += 10 * ((tracks == tracks[:, None]) & (tracks >= 0))
    found = rank_neighbours(Space.of(features, 3), 10, cameras, 0.2, tracks)
    assert found[:, 0].tolist() == list(range(COUNT))
    assert recall(found, ranked_by) > 0.995


def test_features_without_clusters_are_searched_exhaustively(shares):
    features = np.random.default_rng(0).standard_normal((COUNT, 512), np.float32)
    assert recall(rank_neighbours(Space.of(features), 30), literal.cosines(features, features)) == 1
    assert shares[0] > 0.45


@pytest.mark.parametrize("jitter", [0, 1e-5])
def test_a_parked_vehicle_does_not_disturb_the_others(shares, jitter):
    features, _, _ = vehicles(COUNT, 256, 15, decay=1)
    random = np.random.default_rng(0)
    features[500:] = random.normal(size=256) + jitter * random.normal(size=(COUNT - 500, 256))
    found = rank_neighbours(Space.of(features), 30)
    assert found[500:].min() >= 500
    assert recall(found, literal.cosines(features, features)) > 0.99


@pytest.mark.parametrize("shares", ["on"], indirect=True)
def test_threads_never_change_the_result(shares):
    features, _, cameras = vehicles(COUNT, 256, 15, decay=1)
    features[::3] = features[1::3]
    runs = []
    for threads in (1, 3):
        with threadpool_limits(threads, "blas"):
            runs.append(rank_neighbours(Space.of(features), 30, cameras, 0.1))
    np.testing.assert_array_equal(*runs)
