import tracemalloc

import numpy as np
import pytest

from samecar.errors import InputError
from samecar.neighbours.clustering import pseudo_labels
from tests.neighbours import literal


@pytest.mark.parametrize("seed", range(12))
def test_labels_equal_the_dense_procedure(seed):
    random = np.random.default_rng(seed)
    features, _ = literal.blobs(300, vehicles=int(random.integers(10, 40)), seed=seed)
    k1, k2, min_samples = (int(random.integers(*span)) for span in [(6, 31), (1, 7), (1, 7)])
    settings = k1, k2, random.uniform(0.35, 0.65), min_samples
    expected = literal.labels(literal.cosines(features, features), *settings)
    assert expected.max() > 0
    np.testing.assert_array_equal(pseudo_labels(features, None, *settings), expected)


def test_cameras_and_tracks_change_the_ranking_but_not_the_weights():
    features, ids = literal.blobs(300, vehicles=25)
    cameras = np.random.default_rng(1).integers(-1, 3, size=300)
    tracks = np.where(cameras == 0, ids, -1)
    similarity = literal.cosines(features, features)
    same_camera, same_track = ((c == c[:, None]) & (c >= 0) for c in (cameras, tracks))
    ranked_by = similarity - 0.2 * same_camera + 10 * same_track
    expected = literal.labels(similarity, 15, 4, 0.5, 3, ranked_by)
    found = pseudo_labels(features, cameras, 15, 4, 0.5, 3, tracks=tracks, camera_penalty=0.2)
    np.testing.assert_array_equal(found, expected)
    assert not np.array_equal(found, pseudo_labels(features, None, 15, 4, 0.5, 3))


@pytest.mark.parametrize(("count", "expected"), [(0, []), (1, [-1]), (3, [-1] * 3), (5, [0] * 5)])
def test_fewer_images_than_neighbours(count, expected):
    assert pseudo_labels(literal.blobs(count)[0]).tolist() == expected


def test_thousands_of_identical_rows_are_one_cluster_and_need_no_square_matrix():
    features, _ = literal.blobs(4000)
    features[200:] = 5 * np.eye(24)[0]
    pseudo_labels(features[:50])
    tracemalloc.start()
    labels = pseudo_labels(features)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert set(labels[200:]) == {labels[200]} != {-1}
    assert peak < 4 * len(features) ** 2


def test_rows_of_zeros_do_no_harm():
    features, ids = literal.blobs(200, vehicles=4, noise=0.1)
    features[:2] = 0
    assert len(set(zip(ids[2:], pseudo_labels(features)[2:], strict=True))) == 4


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"eps": 1.0}, "between 0 and 1"),
        ({"k2": 0}, "1 or more"),
        ({"cameras": ["a", "b"]}, "cameras has 2 entries for 20 rows"),
        ({"camera_penalty": -1}, "camera_penalty"),
        ({"partitions": 24}, "24 channels"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        pseudo_labels(literal.blobs(20)[0], **settings)
