"""DBSCAN on the Jaccard distance, or on one of its two variants."""

import numpy as np
from scipy import sparse
from sklearn.cluster import DBSCAN

from samecar.arrays import Floats, Ints
from samecar.clustering.settings import Clustering
from samecar.data.groups import members
from samecar.neighbours.clustering import dbscan
from samecar.neighbours.cross_division import block_edges
from samecar.neighbours.jaccard import Encoding, encode, encode_sets, graph, near, reciprocal
from samecar.neighbours.search import rank_neighbours
from samecar.neighbours.space import Space

OTHER_CAMERAS_FIRST = 2.0
"""A camera penalty that no difference of cosines can outweigh."""


def cluster(features: Floats, cameras: Ints, settings: Clustering) -> Ints:
    """Number the clusters from 0. A row in no cluster gets -1."""

    def encoding(space: Space) -> Encoding:
        if settings.camera_aware:
            return _camera_aware(space, cameras, settings)
        neighbours = rank_neighbours(space, settings.k1, cameras, settings.camera_penalty)
        return encode(space, neighbours, settings.k2)

    if settings.partitions == 1 or settings.fusion == "cosine":
        whole = encoding(Space.of(features, settings.partitions))
        return dbscan(whole, settings.eps, settings.min_samples)
    edges = block_edges(features.shape[1], settings.partitions)
    windows = [features[:, start:stop] for start, stop in zip(edges, edges[2:], strict=False)]
    encodings = [encoding(Space.of(np.ascontiguousarray(part))) for part in (features, *windows)]
    # The graph holds only the close pairs, each as a 1.
    scan = DBSCAN(1.0, min_samples=settings.min_samples, metric="precomputed")
    return scan.fit_predict(_close_on_average(encodings, len(features), settings.eps))


def _camera_aware(space: Space, cameras: Ints, settings: Clustering) -> Encoding:
    """CA-Jaccard (Chen et al., CVPR 2024): rank each row's own camera and the others apart.

    Reciprocal neighbours are found in each ranking, and query expansion draws on both.
    """
    across = rank_neighbours(space, 1 + settings.k1, cameras, OTHER_CAMERAS_FIRST)[:, 1:]
    within = np.empty((len(space), settings.k1_intra), np.int64)
    for rows in members(cameras + 1):
        found = rows[rank_neighbours(space[rows], settings.k1_intra)]
        within[rows] = found[:, np.arange(settings.k1_intra) % found.shape[1]]
    closest = np.hstack([within[:, : settings.k2_intra], across[:, : settings.k2]])
    sets = reciprocal(within) + reciprocal(across)
    return encode_sets(space, sets, graph(closest) / closest.shape[1])


def _close_on_average(encodings: list[Encoding], count: int, eps: float) -> sparse.csr_array:
    """Link the pairs whose mean Jaccard distance over the encodings is at most eps."""
    scratch, distances, similarity = np.zeros((3, count), np.float32)
    others, close = np.zeros(count, np.int64), []
    for row in range(count):
        for encoding in encodings:
            found = near(encoding, row, scratch, others, distances)
            similarity[others[:found]] += 1 - distances[:found]
        close.append(np.flatnonzero(similarity >= (1 - eps - 1e-5) * len(encodings)))
        similarity.fill(0)
    starts = np.cumsum([0, *map(len, close)])
    return sparse.csr_array((np.ones(starts[-1]), np.concatenate(close), starts), (count, count))
