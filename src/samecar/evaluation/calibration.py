"""The similarity above which a hit is a match, found without labels."""

import math

import numpy as np
from numpy.typing import ArrayLike

from samecar.arrays import Doubles, Floats, Ints
from samecar.model.calibration import Calibration

FALSE_MATCHES = 0.05
"""The share of queries for an absent vehicle that may find a match."""


def fit_calibration(
    embeddings: Floats, cameras: Ints | None, tracks: Ints | None, clusters: Ints
) -> Calibration:
    """Measure how alike different vehicles look. Codes of -1 are unknown."""
    probes = np.random.default_rng(0).permutation(len(embeddings))[:512]
    scores = embeddings[probes] @ embeddings.T
    for groups in (tracks, clusters):
        if groups is not None:
            scores[(groups[probes, None] == groups) & (groups >= 0)] = -1
    scores[np.arange(len(probes)), probes] = -1
    sizes = [4**power for power in range(13)]
    levels = [(1 - FALSE_MATCHES) ** (1 / size) for size in sizes]
    return Calibration(sizes=sizes, thresholds=np.quantile(scores, levels).tolist())


def threshold(calibration: Calibration, size: int, own_camera: bool = False) -> float:
    """Return the least similarity of a match among `size` crops."""
    levels = stretched(calibration.thresholds)
    level = np.interp(np.log(max(size, 1)), np.log(calibration.sizes), levels)
    return float(np.tanh(level + own_camera * calibration.own_camera))


def correction(at_least: Doubles, at_most: Doubles) -> float:
    """Return the least change of a stretched threshold that the reviewed queries call for.

    The arguments bound, for each query, by how much the best other vehicle passed the threshold.
    """
    # Among n queries, a new one passes the k-th highest with chance k / (n + 1).
    place = max(1, math.floor(FALSE_MATCHES * (len(at_least) + 1)))
    lowest, highest = (np.sort(bound)[-place] for bound in (at_least, at_most))
    trust = min(1, FALSE_MATCHES * (len(at_least) + 1))
    return float(trust * np.clip(0, lowest, highest))


def stretched(similarity: ArrayLike) -> Doubles:
    """Fisher's transform, under which similarities no longer crowd below 1."""
    return np.arctanh(np.clip(np.asarray(similarity, np.float64), -0.9999, 0.9999))
