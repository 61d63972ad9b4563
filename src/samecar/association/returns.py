"""Doubt about vehicles that come back.

Only its look joins one trip to another hours later, and no look rules out an identical vehicle: a
taxi, a bus, a common model in white. On real roads about half of the returns that the sampler is
sure of are such twins, so half of the samples part them.
"""

import numpy as np

from samecar.arrays import Ints, Mask
from samecar.association.likelihood import Scene
from samecar.association.rules import ENTRY
from samecar.association.transit import timed_shares

_TWINS = 0.55


def previous_of(following: Ints) -> Ints:
    """Turn each track's successor into its predecessor. -1 is none."""
    previous = np.full(len(following), -1)
    previous[following[following >= 0]] = np.flatnonzero(following >= 0)
    return previous


def first_of(previous: Ints) -> Ints:
    """Label each track by its journey's first."""
    first = np.where(previous >= 0, previous, np.arange(len(previous)))
    while (first != first[first]).any():
        first = first[first]
    return first


def is_return(scene: Scene, previous: Ints) -> Mask:
    """Mark the tracks that begin a later trip. Stays and legs of a typical time are no returns."""
    is_linked = previous >= 0
    is_late = is_linked & (scene.start - scene.start[previous] > scene.trip_gap)
    is_timed = timed_shares(scene.transit, scene.lane, scene.start, previous)[previous] > 0.5
    first = first_of(previous)
    is_known = np.isin(first, first[scene.rules.confirmed >= 0])
    is_road = 2 * is_late.sum() < is_linked.sum() and not scene.appearance.is_threshold
    return is_road & is_late & ~is_timed & ~is_known & (scene.rules.role[previous] != ENTRY)


def with_doubt(scene: Scene, following: Ints, random: np.random.Generator) -> Ints:
    """Return the labels of some samples, given as rows of successors, with returns in doubt."""
    # Each return is parted in just its share of the samples, and not in more or fewer by luck.
    phase, labels = random.random(following.shape[1]), []
    for number, previous in enumerate(map(previous_of, following)):
        is_twin = (phase + number / len(following)) % 1 < _TWINS
        labels.append(first_of(np.where(is_return(scene, previous) & is_twin, -1, previous)))
    return np.stack(labels)
