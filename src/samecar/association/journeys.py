"""Tracks joined into vehicles, and how sure that is."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from samecar.arrays import Doubles, Ints

if TYPE_CHECKING:
    from samecar.association.site import Site

LONGEST_LEG_SECONDS = 600.0
"""A longer leg is a stay or a return, and is not counted among the legs on a road."""

TRIP_GAP_SECONDS = 300.0
"""The next track of a trip is looked for within this time. A later one begins another trip."""

_POWER_BY_LOOKS = 6


@dataclass(frozen=True, eq=False)
class Journeys:
    """Each array has a place for each track."""

    vehicle: Ints
    """Labels from 0, in order of first sight."""
    probability: Doubles
    """That the track before it in its journey is the same vehicle. NaN for a first track."""
    samples: Ints
    """Other labellings, one a row, drawn from the posterior. They give any count its range."""
    start: Doubles
    """The tracks' times, with faulty clocks put right."""
    legs_right: float
    """The estimated percentage of the linked legs that join one vehicle."""
    legs_found: float
    """The estimated percentage of the true legs that were linked."""
    site: "Site"


def legs(vehicle: Ints, start: Doubles) -> tuple[Ints, Ints]:
    """Return the rows of each two tracks that one vehicle made in turn."""
    order = np.lexsort((start, vehicle))
    first, second = order[:-1], order[1:]
    is_leg = vehicle[first] == vehicle[second]
    return first[is_leg], second[is_leg]


def estimate_accuracy(
    vehicle: Ints, samples: Ints, start: Doubles, time_tells: bool = True
) -> tuple[float, float]:
    """Score the legs against each sample as if it were the truth: percentages right and found."""
    first, second = legs(vehicle, start)
    gaps = start[second] - start[first]
    # At a car park nearly every leg is a long stay, and those are what its owner wants.
    is_road = 2 * np.sum(gaps < LONGEST_LEG_SECONDS) > len(gaps)
    longest = LONGEST_LEG_SECONDS if is_road else np.inf
    first, second = first[~(gaps >= longest)], second[~(gaps >= longest)]
    following = np.full(len(vehicle), -1)
    following[first] = second
    right = found = true = 0
    for sample in samples:
        one, other = legs(sample, start)
        right += int(np.sum(sample[first] == sample[second]))
        found += int(np.sum(following[one] == other))
        true += int(np.sum(~(start[other] - start[one] >= longest)))
    linked = len(samples) * len(first)
    share_found = found / true if true else 1.0
    return 100 * right / linked if linked else 100.0, percent_found(share_found, time_tells)


def percent_found(share: float, time_tells: bool) -> float:
    """Estimate the true legs that were linked, from the share of the samples' legs that were.

    By looks alone, two unlike views of a vehicle are apart in every sample, so that share is too
    high. This power of it is near the truth on real roads, and errs low with a good model.
    """
    return 100 * (share if time_tells else share**_POWER_BY_LOOKS)


def keep_ids(old_ids: Ints, vehicle: Ints, next_id: int) -> Ints:
    """Give each vehicle the old ID that most of its tracks had, or else a new one from `next_id`.

    New tracks have the old ID -1. An ID whose tracks are now split stays with the largest part.
    """
    labels, firsts, places = np.unique(vehicle, return_index=True, return_inverse=True)
    known = old_ids >= 0
    span = int(old_ids.max(initial=0)) + 1
    keys, shared = np.unique(places[known] * span + old_ids[known], return_counts=True)
    ids, taken = np.full(len(labels), -1), set()
    for key in keys[np.lexsort((keys % span, -shared))].tolist():
        place, old = divmod(key, span)
        if ids[place] < 0 and old not in taken:
            ids[place] = old
            taken.add(old)
    new = np.flatnonzero(ids < 0)
    ids[new[np.argsort(firsts[new])]] = next_id + np.arange(len(new))
    return ids[places]
