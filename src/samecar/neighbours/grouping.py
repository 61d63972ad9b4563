"""Clustering that suits how often each vehicle was seen, which is judged without labels."""

import numpy as np
from pydantic import Field

from samecar.arrays import Floats, Ints, unit_rows
from samecar.data.cues import group_means
from samecar.neighbours.clustering import pseudo_labels
from samecar.neighbours.search import rank_neighbours
from samecar.neighbours.space import Space
from samecar.settings import Group

_LEAST = {"k1": 5, "k2": 2, "min_samples": 2}
_PROBED, _CLEAR_LEAD = 4, 0.1


class Clustering(Group):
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
    share = 0 if _seen_in_pairs(features, cameras) else len(features) / len(sighting)
    labels = pseudo_labels(features, cameras, **_shrunk(usual, share).model_dump())
    alone = (labels < 0) & (np.bincount(sighting) > 1)
    labels[alone] = labels.max() + 1 + np.arange(alone.sum())
    return labels[sighting]


def _shrunk(usual: Clustering, share: float) -> Clustering:
    """Scale the neighbourhoods to there being `share` as many sightings as images."""
    counts = {name: getattr(usual, name) for name in _LEAST}
    return usual.model_copy(
        update={k: min(n, max(_LEAST[k], round(n * share**0.5))) for k, n in counts.items()}
    )


def _seen_in_pairs(features: Floats, cameras: Ints | None) -> bool:
    """Whether the best match on another camera is mutual far more often than the next few are."""
    if cameras is None or np.ptp(cameras) == 0 or len(features) <= 2 * _PROBED:
        return False
    nearest = rank_neighbours(Space.of(features), 1 + _PROBED, cameras, 2.0, None)[:, 1:]
    mutual = nearest[nearest] == np.arange(len(nearest))[:, None, None]
    return bool(mutual[:, 0, 0].mean() > mutual.any(2).mean() + _CLEAR_LEAD)
