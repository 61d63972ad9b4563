import tracemalloc

import numpy as np
import pytest
import torch
from sklearn.metrics import adjusted_rand_score

import samecar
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


@pytest.mark.parametrize("seed", range(5))
def test_order_length_and_rotation_of_the_rows_do_not_change_the_clusters(seed):
    random = np.random.default_rng(seed)
    features, _ = literal.blobs(300, vehicles=25, seed=seed)
    order, rotation = random.permutation(300), np.linalg.qr(random.normal(size=(24, 24))).Q
    moved = (features @ rotation * random.uniform(0.01, 100, (300, 1)))[order]
    # With 2 samples there are no border points, which DBSCAN gives to the first cluster it meets.
    before, after = (pseudo_labels(rows, None, 12, 4, 0.5, 2) for rows in (features, moved))
    assert before.max() > 5
    assert adjusted_rand_score(before[order], after) == 1


def test_labels_of_real_features_equal_the_dense_procedure(hcmc, small_model):
    features = samecar.load(small_model).embed(sorted(hcmc.iterdir())[::2][:300])
    expected = literal.labels(literal.cosines(features, features), 8, 3, 0.5, 2)
    assert expected.max() > 10
    assert adjusted_rand_score(pseudo_labels(features, None, 8, 3, 0.5, 2), expected) > 0.99


def test_tensors_half_precision_and_text_ids_are_taken():
    features, ids = literal.blobs(200)
    features, cameras = features.astype(np.float16), ids % 3
    expected = pseudo_labels(features.astype(np.float32), cameras)
    tensor = torch.tensor(features, requires_grad=True)
    np.testing.assert_array_equal(pseudo_labels(tensor, torch.tensor(cameras)), expected)
    names = [("007", "7", "NA")[camera] for camera in cameras]
    np.testing.assert_array_equal(pseudo_labels(np.asfortranarray(features), names), expected)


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


@pytest.mark.parametrize("jitter", [0, 1e-4, 0.05])
def test_thousands_of_near_identical_rows_keep_apart_and_need_no_square_matrix(jitter):
    features, _ = literal.blobs(4000)
    features[200:] = 5 * np.eye(24)[0] + jitter * np.random.default_rng(0).normal(size=(3800, 24))
    pseudo_labels(features[:50])
    tracemalloc.start()
    labels = pseudo_labels(features)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert not set(labels[:200]) & set(labels[200:]) - {-1}
    assert jitter or set(labels[200:]) == {labels[200]} != {-1}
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


@pytest.mark.parametrize(
    ("features", "message"),
    [([1.0, 2.0], r"shape is \(2,\)"), ([[1, 2], [np.nan, 0], [3, 1]], "NaN.* in row 1")],
)
def test_bad_features_are_named(features, message):
    with pytest.raises(InputError, match=message):
        pseudo_labels(features)
