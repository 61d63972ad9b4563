"""Joining the front of a vehicle to its rear, which no chain of neighbours does."""

import numpy as np
from sklearn.metrics import pairwise_distances_argmin

from samecar.arrays import Floats, Ints, Mask, unit_rows
from samecar.data.groups import group_means

_ONE_SIDED = 0.8
# Where all cameras face one way, a few wrong yaws must not make a second side.
_FEWEST_A_SIDE, _LEAST_SHARE = 4, 0.1


def bridge(features: Floats, labels: Ints, from_behind: Mask) -> Ints:
    """Merge a cluster of fronts with a cluster of rears, where each is the other's nearest.

    Half of these pairs are two vehicles. Even those share a colour and a shape, which is what a
    front and a rear have in common, so they teach the right thing.
    """
    labels = _renumbered(labels)
    behind = group_means(from_behind[:, None].astype(np.float32), labels)[:, 0]
    fronts, rears = np.flatnonzero(behind < 1 - _ONE_SIDED), np.flatnonzero(behind > _ONE_SIDED)
    if min(len(fronts), len(rears)) < max(_FEWEST_A_SIDE, _LEAST_SHARE * len(behind)):
        return labels
    centres = unit_rows(group_means(features, labels))
    rear_of = pairwise_distances_argmin(centres[fronts], centres[rears])
    front_of = pairwise_distances_argmin(centres[rears], centres[fronts])
    mutual = front_of[rear_of] == np.arange(len(fronts))
    merged = np.arange(len(centres))
    merged[rears[rear_of[mutual]]] = fronts[mutual]
    return _renumbered(np.where(labels >= 0, merged[labels], -1))


def _renumbered(labels: Ints) -> Ints:
    """Close the gaps between the numbers in use."""
    return np.where(labels >= 0, np.searchsorted(np.unique(labels[labels >= 0]), labels), -1)
