"""The similarity above which a hit is a match, found without labels.

Each image plays a stranger: whatever may be its own vehicle is taken out of the others, and what
it then finds is a false match. A vehicle that is split over clusters makes the threshold too high,
and look-alikes that share one make it too low. So does training on these very images, which pushed
their clusters apart. On balance it is a little low, and a stricter quantile allows for that.
"""

import numpy as np

from samecar.arrays import Doubles, Floats, Ints, Mask
from samecar.clustering.bridging import bridge
from samecar.model.calibration import CAUTIOUS, FALSE_MATCHES, Calibration, stretched
from samecar.neighbours.clustering import pseudo_labels

_MOST_IMAGES = 20_000
_QUANTILE = 1 - 0.8 * FALSE_MATCHES
_SIZES = 2 ** np.arange(25)
_STRANGERS, _STRANGERS_A_SHUFFLE = 2048, 64
_SIZES_FOR_THE_SLOPE = 5
# Frames of one passage that no track or cluster joins would decide any higher quantile.
_QUANTILE_FOR_CAMERAS = 0.85


def fit_calibration(
    embeddings: Floats,
    cameras: Ints | None,
    tracks: Ints | None,
    clusters: Ints,
    from_behind: Mask | None = None,
) -> Calibration:
    """Measure how alike different vehicles look. Codes of -1 are unknown."""
    unknown = np.full(len(embeddings), -1)
    rows = _whole_groups(clusters, np.random.default_rng(0))[:_MOST_IMAGES]
    embeddings, clusters = embeddings[rows], clusters[rows]
    cameras, tracks = ((unknown if each is None else each)[rows] for each in (cameras, tracks))
    if len(np.unique(cameras[cameras >= 0])) < 2:
        cameras = unknown[rows]
    # Clusters that were made from tracks are often one track each, so they are made again.
    if (tracks >= 0).any() or (clusters < 0).all():
        clusters = _cautious_clusters(embeddings, cameras)
    if from_behind is not None:
        # Otherwise a vehicle's own rear would count as a false match for its front.
        clusters = bridge(embeddings, clusters, from_behind[rows])
    other, own, either = _best_false_hits(embeddings, cameras, tracks, clusters)

    if not (measured := _sizes_reached(other)):
        return CAUTIOUS
    levels = np.maximum.accumulate(np.nanquantile(other[:, :measured], _QUANTILE, axis=0))
    # The best of many rises with the logarithm of their number.
    last = levels[-_SIZES_FOR_THE_SLOPE:]
    slope = (last[-1] - last[0]) / max(1, len(last) - 1)
    beyond = levels[-1] + slope * np.arange(1, len(_SIZES) - measured + 1)
    return Calibration(
        sizes=_SIZES.tolist(),
        thresholds=np.tanh([*levels, *beyond]).round(5).tolist(),
        own_camera=_margin(own, other),
        unknown_camera=_margin(either, other),
    )


def _cautious_clusters(embeddings: Floats, cameras: Ints) -> Ints:
    k1 = int(np.clip(len(embeddings) // 16, 3, 15))
    return pseudo_labels(embeddings, cameras, k1, 1 + k1 // 4, eps=0.5, min_samples=min(3, k1 - 1))


def _best_false_hits(embeddings: Floats, cameras: Ints, tracks: Ints, clusters: Ints) -> Doubles:
    """For other cameras, the stranger's own, and all: a row a stranger, and a column a size."""
    random = np.random.default_rng(0)
    strangers = random.permutation(max(len(embeddings), _STRANGERS))[:_STRANGERS] % len(embeddings)
    best = np.full((3, _STRANGERS, len(_SIZES)), np.nan)
    for start in range(0, _STRANGERS, _STRANGERS_A_SHUFFLE):
        some = strangers[start : start + _STRANGERS_A_SHUFFLE]
        # A gallery grows by whole vehicles.
        order = _whole_groups(clusters, random)
        is_false = some[:, None] != order
        for codes in (tracks, clusters):
            is_false &= (codes[some, None] != codes[order]) | (codes[order] < 0)
        is_own = (cameras[some, None] == cameras[order]) & (cameras[order] >= 0)
        scores = (embeddings[some] @ embeddings.T)[:, order]
        for kind, counted in enumerate([is_false & ~is_own, is_false & is_own, is_false]):
            for row in range(len(some)):
                rising = np.maximum.accumulate(scores[row, counted[row]])
                sizes = _SIZES[len(rising) >= _SIZES]
                best[kind, start + row, : len(sizes)] = rising[sizes - 1]
    return stretched(best)


def _whole_groups(groups: Ints, random: np.random.Generator) -> Ints:
    """Shuffle the rows, keeping each group together."""
    rows = np.arange(len(groups))
    places = random.random(len(groups) + groups.max(initial=0) + 1)
    return np.argsort(places[np.where(groups < 0, rows, len(rows) + groups)], kind="stable")


def _sizes_reached(best: Doubles) -> int:
    return int((np.isfinite(best).mean(axis=0) >= 0.5).sum())


def _margin(higher: Doubles, lower: Doubles) -> float:
    """Compare the two at the largest size that both reach."""
    if not (reached := min(_sizes_reached(higher), _sizes_reached(lower))):
        return 0.0
    high, low = (np.nanquantile(b[:, reached - 1], _QUANTILE_FOR_CAMERAS) for b in (higher, lower))
    return round(max(0.0, float(high - low)), 5)
