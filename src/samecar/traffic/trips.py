"""Cut each vehicle's journey into legs and trips, and find the legs on which it stopped."""

from typing import NamedTuple

import numpy as np

from samecar.arrays import Doubles, Ints, Mask
from samecar.traffic.linked import LinkedTracks
from samecar.traffic.pairs import Pairs, consecutive, group, stable_argsort
from samecar.traffic.quantiles import Quantiles

# A red light or two is part of the travel time. A longer delay is a stop.
_LONGEST_DELAY = 120.0
_JAM_SECONDS = 900
_FEWEST_FOR_A_PATTERN = 5


class Movements(NamedTuple):
    """The pairs of tracks that the tables count."""

    legs: Pairs
    """From one sighting to the next, within a trip."""
    is_timed: Mask
    """For each leg: it has no stop, or most on its link have one, as in a car park."""
    trips: Pairs
    """From the first sighting of a trip to its last, which may be the same."""
    through: Pairs
    """Trips past two cameras or more with no stop. With roles, such runs from entry to exit."""
    breaks: int
    """How many linked legs took so long that a new trip began."""


def find_movements(linked: LinkedTracks, max_gap: float) -> Movements:
    """Find them in every labelling. After `max_gap` seconds unseen, a vehicle is on a new trip."""
    orders = [stable_argsort(labels) for labels in linked.labellings]
    legs = Pairs.gather(list(map(consecutive, orders, linked.labellings)))
    has_stop, is_break = _classify(linked, legs, max_gap)
    is_entry, is_exit = linked.has_role("entry"), linked.has_role("exit")
    # A stay of any length leads from an entry to an exit.
    is_break &= ~(is_entry[legs.first] & is_exit[legs.last])

    trips, through = [], []
    for order, has in zip(orders, legs.is_in, strict=True):
        goes_on, drives_on = np.zeros((2, len(order)), bool)
        goes_on[legs.last[has & ~is_break]] = True
        drives_on[legs.last[has & ~has_stop]] = True
        begins = np.flatnonzero(~goes_on[order])
        first, last = order[begins], order[np.r_[begins[1:], len(order)] - 1]
        trips.append((first, last))
        run = np.empty(len(order), np.int64)
        run[order] = (~drives_on[order]).cumsum()
        if is_entry.any() and is_exit.any():
            first, last = consecutive(order[(is_entry | is_exit)[order]], run)
            passes = is_entry[first] & is_exit[last]
        else:
            camera = linked.tracks.camera
            passes = (run[first] == run[last]) & (camera[first] != camera[last])
        through.append((first[passes], last[passes]))
    breaks = int(np.count_nonzero(is_break & legs.is_matched))
    legs = legs.take(~is_break)
    is_timed = _is_timed(linked, legs, has_stop[~is_break])
    return Movements(legs, is_timed, Pairs.gather(trips), Pairs.gather(through), breaks)


def _is_timed(linked: LinkedTracks, legs: Pairs, has_stop: Mask) -> Mask:
    _, links = group(linked.tracks.camera[legs.first], linked.tracks.camera[legs.last])
    mostly_stop = np.bincount(links, legs.weight * (has_stop - 0.5)) > 0
    return ~has_stop | mostly_stop[links]


def _classify(linked: LinkedTracks, legs: Pairs, max_gap: float) -> tuple[Mask, Mask]:
    """Return whether each leg has a stop, and whether that stop ends the trip.

    A leg is compared with the others on its link, both over the whole period and in its own
    quarter of an hour, so that a jam is not taken for many stops.
    """
    camera, start = linked.tracks.camera, linked.tracks.start
    seconds, weights = legs.seconds(start), legs.weight
    link = camera[legs.first], camera[legs.last]
    quarter = ((start[legs.first] - start[0]) // _JAM_SECONDS).astype(np.int64)
    usual, usual_is_clear = _longest_drive(seconds, weights, *link)
    lately, lately_is_clear = _longest_drive(seconds, weights, *link, quarter)
    # Among long stays, a few that are alike by chance are no jam.
    lately_is_clear &= usual_is_clear | (usual < 2 * max_gap)
    # Only a clear pattern, such as that of a long road, may outlast `max_gap`.
    limit = np.where(usual_is_clear, usual, np.minimum(usual, max_gap))
    limit = np.where(lately_is_clear, np.maximum(limit, lately), limit)
    return seconds >= limit, seconds >= np.maximum(limit, max_gap)


def _longest_drive(seconds: Doubles, weights: Doubles, *keys: Ints) -> tuple[Doubles, Mask]:
    """For each leg: the limit for its group, and whether the group keeps to a typical time."""
    examples, groups = group(*keys)
    quantile = Quantiles(seconds, weights, groups, len(examples))
    quick, median, slow = quantile(0.25), quantile(0.5), quantile(0.75)
    # The spread is that of the quicker half, which stops do not reach.
    limit = median + np.maximum(_LONGEST_DELAY, 6 * (median - quick))
    is_clear = (quantile.weight >= _FEWEST_FOR_A_PATTERN) & (slow <= 1.6 * quick)
    return limit[groups], is_clear[groups]
