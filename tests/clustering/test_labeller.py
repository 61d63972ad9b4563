import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from samecar.arrays import unit_rows
from samecar.clustering import labeller
from samecar.clustering.labeller import PseudoLabeller
from samecar.clustering.metadata import Metadata
from samecar.clustering.settings import Clustering
from samecar.errors import TrainingError
from tests.neighbours import literal

ROWS = np.arange(100)


def group(features, cameras, tracks, settings, **options):
    cameras = np.zeros(len(features), np.int64) if cameras is None else cameras
    metadata = Metadata(cameras, 0 * cameras, None, tracks)
    return PseudoLabeller(settings, **options).fit_predict(features, metadata)


def features_of(vehicles, noise=0.4):
    random = np.random.default_rng(0)
    looks = random.normal(size=(vehicles.max() + 1, 64))[vehicles]
    return unit_rows(np.float32(looks + noise * random.normal(size=looks.shape)))


@pytest.mark.parametrize("each", [2, 15])
def test_the_same_settings_find_vehicles_seen_twice_or_often(each):
    vehicles, cameras = np.divmod(np.arange(600), each)
    labels = group(features_of(vehicles), cameras % 4, None, Clustering())
    assert adjusted_rand_score(vehicles, labels) > 0.8


def test_long_tracks_stay_whole_and_are_still_joined_across_cameras():
    tracks = np.arange(6000) // 50
    vehicles, cameras = np.divmod(tracks, 6)
    labels = group(features_of(vehicles), cameras, tracks, Clustering())
    assert (np.ptp(labels.reshape(-1, 50), axis=1) == 0).all()
    # Splitting a vehicle is the safer mistake.
    assert len(np.unique(np.column_stack([labels, vehicles]), axis=0)) == labels.max() + 1
    assert adjusted_rand_score(vehicles, labels) > 0.8


def test_images_with_no_track_are_not_taken_for_one_track():
    vehicles = np.arange(300) // 15
    tracks = np.where(vehicles < 10, -1, np.arange(300) // 3)
    assert (
        adjusted_rand_score(vehicles, group(features_of(vehicles), None, tracks, Clustering()))
        > 0.8
    )


def test_the_published_procedure_ignores_tracks_and_keeps_its_neighbourhoods():
    features, _ = literal.blobs(200)
    settings = Clustering(k1=20, k2=6, eps=0.6, min_samples=4, camera_penalty=0, adaptive=False)
    expected = literal.labels(literal.cosines(features, features), k1=20)
    labels = group(features, np.arange(200) % 2, np.arange(200) // 5, settings)
    np.testing.assert_array_equal(labels, expected)


def test_vehicles_seen_once_or_twice_are_found_without_cameras():
    vehicles = np.r_[np.arange(400) // 2, 200 + np.arange(200)]
    arguments = features_of(vehicles), None, None, Clustering()
    labels = group(*arguments, pairs=True)
    assert labels.min() == 0
    assert (
        adjusted_rand_score(vehicles, labels)
        > 0.6
        > adjusted_rand_score(vehicles, group(*arguments))
    )


def test_vehicles_seen_often_are_not_taken_for_pairs():
    arguments = features_of(np.arange(600) // 12), None, None, Clustering()
    np.testing.assert_array_equal(group(*arguments, pairs=True), group(*arguments))


def strictly(monkeypatch, outcome):
    monkeypatch.setattr(
        labeller, "_cluster_tracks", lambda _, settings, in_pairs: outcome(settings)
    )
    return group(features_of(ROWS), ROWS % 5, None, Clustering(), strict=True)


@pytest.mark.parametrize(
    ("labels", "fault"),
    [
        (0 * ROWS - 1, "form 0 clusters"),
        (np.maximum(ROWS // 5 - 15, 0), "one cluster holds 80%"),
        (ROWS % 5, "each cluster is one camera's images"),
    ],
)
def test_bad_clusters_are_never_trained_on(monkeypatch, labels, fault):
    with pytest.raises(TrainingError, match=fault):
        strictly(monkeypatch, lambda settings: labels)


def test_a_retry_goes_the_right_way(monkeypatch):
    good = ROWS // 10
    assert (strictly(monkeypatch, lambda s: good if s.eps > 0.7 else 0 * ROWS - 1) == good).all()
    assert (strictly(monkeypatch, lambda s: good if s.k1 < 5 else 0 * ROWS) == good).all()
