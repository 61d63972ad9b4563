"""Clustering that suits how often each vehicle was seen, which is judged without labels."""

import numpy as np
from pydantic import Field

from samecar.arrays import Floats, Ints, unit_rows
from samecar.data.cues import group_means
from samecar.neighbours.clustering import pseudo_labels
from samecar.neighbours.search import rank_neighbours
from samecar.neighbours.space import Space
from samecar.settings import Section

_LEAST = {"k1": 5, "k2": 2, "min_samples": 2}
_TIGHTEST = 0.8
_PROBED = 4


class Clustering(Section):
    """The arguments of `pseudo_labels`."""

    k1: int = Field(15, ge=2)
    k2: int = Field(4, ge=1)
    eps: float = Field(0.5, gt=0, lt=1)
    min_samples: int = Field(3, ge=1)
    camera_penalty: float = Field(0.1, ge=0)
    partitions: int = Field(1, ge=1)


def group(features: Floats, cameras: Ints | None, tracks: Ints | None, usual: Clustering) -> Ints:
    """Cluster sightings, which are tracks or else single images. A track is never left out."""
    sighting = np.arange(len(features))
    if tracks is not None:
        keys = np.where(tracks >= 0, tracks, -1 - sighting)
        _, firsts, sighting = np.unique(keys, return_index=True, return_inverse=True)
        features = unit_rows(group_means(features, sighting))
        cameras = None if cameras is None else cameras[firsts]
    options = _suited(usual, len(features) / len(sighting), _seen_in_pairs(features, cameras))
    labels = pseudo_labels(features, cameras, **options.model_dump())
    alone = (labels < 0) & (np.bincount(sighting) > 1)
    labels[alone] = labels.max() + 1 + np.arange(alone.sum())
    return labels[sighting]


def _suited(usual: Clustering, share: float, in_pairs: bool) -> Clustering:
    """Scale the neighbourhoods to there being `share` as many sightings as images."""
    scale = 0 if in_pairs else share**0.5
    counts = {name: getattr(usual, name) for name in _LEAST}
    shrunk = {name: min(n, max(_LEAST[name], round(n * scale))) for name, n in counts.items()}
    # Two tracks are a cluster already, so a loose link would merge whole vehicles.
    return usual.model_copy(update=shrunk | {"eps": usual.eps * max(share**0.5, _TIGHTEST)})


def _seen_in_pairs(features: Floats, cameras: Ints | None) -> bool:
    """Whether the best match on another camera is mutual more often than the first few are."""
    if cameras is None or np.ptp(cameras) == 0 or len(features) <= 2 * _PROBED:
        return False
    nearest = rank_neighbours(Space.of(features), 1 + _PROBED, cameras, 2.0, None)[:, 1:]
    mutual = nearest[nearest] == np.arange(len(nearest))[:, None, None]
    return bool(mutual[:, 0, 0].mean() > mutual.any(2).mean())
