import numpy as np
import pytest
from sklearn.cluster import DBSCAN

from samecar.clustering.distances import cluster
from samecar.clustering.settings import Clustering
from tests.neighbours import literal


def dbscan(distances, eps):
    return DBSCAN(eps, min_samples=3, metric="precomputed").fit_predict(distances.round(9))


def camera_aware_jaccard(similarity, cameras, k1, k2, k1_intra, k2_intra):
    """Chen et al.'s distance, with dense matrices and sets."""
    order = np.argsort(-similarity, axis=1)
    own = [[j for j in row if cameras[j] == cameras[i]] for i, row in enumerate(order)]
    other = [[j for j in row if cameras[j] != cameras[i]] for i, row in enumerate(order)]
    vectors = np.zeros_like(similarity)
    for i in range(len(order)):
        members = [j for j in own[i][:k1_intra] if i in own[j][:k1_intra]]
        members += [j for j in other[i][:k1] if i in other[j][:k1]]
        weights = np.exp(2 * similarity[i, members])
        vectors[i, members] = weights / weights.sum()
    expanded = np.array(
        [vectors[a[:k2_intra] + b[:k2]].mean(0) for a, b in zip(own, other, strict=True)]
    )
    pairs = expanded[:, None], expanded
    return 1 - np.minimum(*pairs).sum(2) / np.maximum(*pairs).sum(2)


@pytest.mark.parametrize("seed", range(3))
def test_ca_jaccard_equals_its_definition(seed):
    features, _ = literal.blobs(150, noise=1.3, seed=seed)
    cameras = np.random.default_rng(seed).integers(4, size=150)
    cameras[:3] = 4  # A camera with fewer crops than k1_intra.
    sizes = {"k1": 10, "k2": 3, "k1_intra": 4, "k2_intra": 2}
    expected = camera_aware_jaccard(literal.cosines(features, features), cameras, **sizes)
    labels = cluster(features, cameras, Clustering(camera_aware=True, **sizes))
    np.testing.assert_array_equal(labels, dbscan(expected, 0.5))
    assert labels.max() > 5


@pytest.mark.parametrize("seed", range(3))
def test_cross_division_can_average_the_partitions_jaccard_distances(seed):
    features, _ = literal.blobs(150, seed=seed)
    parts = [features, features[:, :12], features[:, 6:18], features[:, 12:]]
    expected = np.mean([literal.jaccard(literal.cosines(p, p), 15, 4) for p in parts], axis=0)
    settings, cameras = Clustering(partitions=3, camera_penalty=0), np.zeros(150, np.int64)
    labels = cluster(features, cameras, settings.model_copy(update={"fusion": "jaccard"}))
    np.testing.assert_array_equal(labels, dbscan(expected, 0.5))
    assert not np.array_equal(labels, cluster(features, cameras, settings))
