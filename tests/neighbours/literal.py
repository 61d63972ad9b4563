"""Dense, slow versions of the definitions, and features to try them on."""

import numpy as np
from sklearn.cluster import DBSCAN


def cosines(first, second):
    first, second = (np.asarray(rows, dtype=np.float64) for rows in (first, second))
    lengths = np.outer(np.linalg.norm(first, axis=1), np.linalg.norm(second, axis=1))
    return first @ second.T / lengths


def jaccard(similarity, k1, k2, ranked_by=None, scales=1.0):
    """Zhong et al.'s distance. The k1 neighbours include the image itself."""
    count = len(similarity)
    ranked_by = np.array(similarity if ranked_by is None else ranked_by)
    np.fill_diagonal(ranked_by, np.inf)
    ranks = np.argsort(-ranked_by, axis=1, kind="stable")[:, :k1].tolist()
    sets, halves = (
        [{j for j in ranks[i][:k] if i in ranks[j][:k]} for i in range(count)]
        for k in (k1, round(k1 / 2) + 1)
    )
    weights = np.exp(-(2 - 2 * similarity) / scales)
    vectors = np.zeros((count, count))
    for i, own in enumerate(sets):
        agreeing = [halves[j] for j in own if len(halves[j] & own) > 2 / 3 * len(halves[j])]
        members = list(own.union(*agreeing))
        vectors[i, members] = weights[i, members] / weights[i, members].sum()
    vectors = np.array([vectors[row[:k2]].mean(axis=0) for row in ranks])
    shared = np.array([np.minimum(v[v > 0], vectors[:, v > 0]).sum(axis=1) for v in vectors])
    unions = vectors.sum(axis=1) + vectors.sum(axis=1)[:, None] - shared
    return np.maximum(1 - shared / unions, 0)


def labels(similarity, k1=30, k2=6, eps=0.6, min_samples=4, ranked_by=None):
    distances = jaccard(similarity, k1, k2, ranked_by)
    distances = distances.round(12)  # Some are exactly eps.
    return DBSCAN(eps=eps, min_samples=min_samples, metric="precomputed").fit_predict(distances)


def blobs(count, width=24, vehicles=12, noise=0.9, seed=0):
    """Overlapping clusters in rows of uneven length, and the vehicle of each row."""
    random = np.random.default_rng(seed)
    ids = random.integers(vehicles, size=count)
    rows = random.normal(size=(vehicles, width))[ids] + noise * random.normal(size=(count, width))
    return (rows * random.uniform(0.5, 3, size=(count, 1))).astype(np.float32), ids


def pseudo_labels(features):
    return labels(cosines(features, features))


def cross_divided(features, windows):
    """The mean of the global cosine and each window's."""
    parts = [features, *(features[:, start:stop] for start, stop in windows)]
    return np.mean([cosines(part, part) for part in parts], axis=0)


def reranked(queries, gallery=None, k1=20, k2=6, original_share=0.3):
    """Zhong et al.'s final distance from each query to each gallery row, or to each other."""
    rows = queries if gallery is None else np.vstack([queries, gallery])
    similarity = cosines(rows, rows)
    farthest = (2 - 2 * similarity).max(axis=1, keepdims=True)
    distances = (1 - original_share) * jaccard(similarity, k1 + 1, k2, scales=farthest)
    distances += original_share * (2 - 2 * similarity) / farthest
    return distances if gallery is None else distances[: len(queries), len(queries) :]
