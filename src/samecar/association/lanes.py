"""A camera's two directions of travel, and how busy each is."""

import numpy as np
from scipy.ndimage import uniform_filter1d

from samecar.arrays import Doubles, Ints

_NEIGHBOURS, _NEIGHBOURS_OF_ALL = 20, 100
_SHORTEST_SPAN = 60.0
_PRIOR_TRACKS, _PRIOR_BIRTHS = 3, 0.02
# The share of first tracks varies by this factor in steady traffic too.
_BY_CHANCE = 1.3


def road_axes(camera: Ints, direction: Doubles, cameras: int) -> Doubles:
    """Return the degrees along which each camera's traffic runs, or NaN if it is not known."""
    known = ~np.isnan(direction)
    # Doubling the angles makes opposite directions add up.
    doubled = np.radians(2 * direction[known])
    sine, cosine = (np.bincount(camera[known], f(doubled), cameras) for f in (np.sin, np.cos))
    is_known = 2 * np.bincount(camera[known], minlength=cameras) > np.bincount(
        camera, None, cameras
    )
    return np.where(is_known, np.degrees(np.arctan2(sine, cosine)) / 2, np.nan)


def lane_table(axes: Doubles) -> Ints:
    """Number the lanes by camera and way along its axis. With no axis both ways are one lane."""
    ways = 1 + ~np.isnan(axes)
    return np.column_stack([np.cumsum(ways) - ways, np.cumsum(ways) - 1])


def lanes_of(camera: Ints, direction: Doubles, axes: Doubles) -> Ints:
    """Return each track's lane."""
    is_against = np.cos(np.radians(direction - axes[camera])) < 0
    return lane_table(axes)[camera, is_against.astype(np.int64)]


def lane_mates(lane: Ints, tracks: Ints, random: np.random.Generator, reach: int) -> Ints:
    """Draw, for each of these tracks, one of the same lane that is at most `reach` places away."""
    by_lane, sizes, wanted = np.argsort(lane, kind="stable"), np.bincount(lane), lane[tracks]
    place, end = np.argsort(by_lane)[tracks], np.cumsum(sizes)[wanted]
    low, high = np.maximum(end - sizes[wanted], place - reach), np.minimum(end, place + reach + 1)
    return by_lane[random.integers(low, high)]


def arrival_rates(lane: Ints, start: Doubles, at_lane: Ints, at_time: Doubles) -> Doubles:
    """Return the tracks a second in some lanes at some times, from tracks in order of time."""
    gaps, span = _nearby(start, at_time, _NEIGHBOURS_OF_ALL)
    overall = (gaps + 1) / np.maximum(span, _SHORTEST_SPAN)
    rates = overall / (len(lane) + 1)
    for code in np.intersect1d(at_lane, lane):
        times, rows = start[lane == code], at_lane == code
        expected = overall[rows] * len(times) / len(lane)
        gaps, span = _nearby(times, at_time[rows], _NEIGHBOURS)
        rates[rows] = (gaps + _PRIOR_TRACKS) / (span + _PRIOR_TRACKS / expected)
    return rates


def birth_factors(is_first: Doubles, expected: Doubles) -> Doubles:
    """Return how much commoner vehicles' first tracks are, around each track, than is expected.

    Hours in which most vehicles are seen once must not make journeys cheap to break in the others.
    """
    found, usual = uniform_filter1d(np.stack([is_first, expected]), 2 * _NEIGHBOURS_OF_ALL + 1)
    factors = (found + _PRIOR_BIRTHS) / (usual + _PRIOR_BIRTHS)
    return factors / factors.clip(1 / _BY_CHANCE, _BY_CHANCE)


def _nearby(times: Doubles, at: Doubles, reach: int) -> tuple[Ints, Doubles]:
    """Count the gaps between the nearest tracks on both sides, and the seconds that they span."""
    middle = np.searchsorted(times, at)
    low, high = (middle - reach).clip(0), (middle + reach).clip(max=len(times) - 1)
    return high - low, times[high] - times[low]
