"""Pseudo-labels: DBSCAN (Ester et al., 1996) on the k-reciprocal Jaccard distance."""

import numpy as np
from numba import njit

from samecar.arrays import Ints
from samecar.errors import InputError
from samecar.neighbours.inputs import Features, Ids, as_rows
from samecar.neighbours.jaccard import Encoding, encode, near
from samecar.neighbours.search import rank_neighbours
from samecar.neighbours.space import Space

_ROUNDING = 1e-5
"""Many pairs can lie exactly at eps, as at 0.5 with k2 = 3 or 6. They are all close."""


def pseudo_labels(
    features: Features,
    cameras: Ids | None = None,
    k1: int = 30,
    k2: int = 6,
    eps: float = 0.6,
    min_samples: int = 4,
    *,
    tracks: Ids | None = None,
    camera_penalty: float = 0.1,
    partitions: int = 1,
) -> Ints:
    """Number the clusters of the features from 0. An image in no cluster gets -1.

    With no cameras or tracks this is the procedure of Cluster Contrast (Dai et al., 2022).

    Args:
        features: One row an image, of any length.
        cameras: Each image's camera.
        k1: How many neighbours an image has, itself included.
        k2: Over how many of them its encoding is averaged.
        eps: The Jaccard distance up to which two images are close.
        min_samples: How many close images, itself included, make an image the core of a cluster.
        tracks: Each image's track. A track's images are each other's first neighbours.
        camera_penalty: What is taken off same-camera cosines when neighbours are ranked.
        partitions: The number of windows for feature cross-division; 1 is the plain cosine.
    """
    if min(k1, k2, min_samples) < 1:
        raise InputError(f"k1, k2 and min_samples must be 1 or more: {k1}, {k2}, {min_samples}.")
    if not 0 < eps < 1:
        raise InputError(f"eps is a Jaccard distance, so it must lie between 0 and 1, not {eps}.")
    space = Space.of(as_rows(features, "features"), partitions)
    if not len(space):
        return np.empty(0, dtype=np.int64)
    neighbours = rank_neighbours(space, k1, cameras, camera_penalty, tracks)
    return dbscan(encode(space, neighbours, k2), eps, min_samples)


def dbscan(encoding: Encoding, eps: float, min_samples: int) -> Ints:
    """Label as scikit-learn does, but store no pairs: a parked car's frames are all close."""
    count = len(encoding.by_image.starts) - 1
    labels = np.full(count, -1)
    _grow_clusters(encoding, np.float32(eps + _ROUNDING), int(min_samples), labels)
    return labels


@njit(cache=True, nogil=True)
def _grow_clusters(encoding: Encoding, eps: np.float32, min_samples: int, labels: Ints) -> None:
    scratch, distances = np.zeros(len(labels), np.float32), np.zeros(len(labels), np.float32)
    others, waiting = np.zeros(len(labels), np.int64), np.zeros(len(labels), np.int64)
    cluster = 0
    for seed in range(len(labels)):
        if labels[seed] >= 0:
            continue
        waiting[0], remaining = seed, 1
        while remaining:
            remaining -= 1
            close = 0
            for place in range(near(encoding, waiting[remaining], scratch, others, distances)):
                others[close] = others[place]
                close += distances[place] <= eps
            if close < min_samples:
                continue
            for other in others[:close]:
                if labels[other] < 0:
                    labels[other], waiting[remaining] = cluster, other
                    remaining += other != seed
        cluster += labels[seed] >= 0
