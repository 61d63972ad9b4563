"""Finding the cameras whose clocks are wrong.

Two neighbouring cameras see a vehicle a short time apart, in one order or the other. If their
clocks differ, the gaps between their look-alikes form two sharp peaks on either side of that
difference. One peak alone may be a long one-way road, unless it lies on a time zone's step.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import bdtrc

from samecar.arrays import Doubles, Floats, Ints, unit_rows
from samecar.data.tracks import Tracks

_MOST_TRACKS, _MOST_PROBES, _TRACKS_AT_ONCE = 120_000, 3000, 8192
_MATCHES, _FEWEST_MATCHES = 2, 6
_SMALLEST_FAULT = 60.0
# Shift workers' stays are punctual too, but not to the minute.
_PUNCTUAL, _MOST_SPREAD = 0.025, 60.0
# On a long road, this share of vehicles may be punctual by chance.
_BY_CHANCE, _SURELY_MORE, _SIGNIFICANCE = 0.4, 0.65, 0.01
# The share of the variance that two groups explain. Of an even spread, they explain 0.75.
_TWO_GROUPS = 0.92
_TIME_ZONE_STEP, _NEAR_A_STEP = 1800.0, 120.0


class _Pair(NamedTuple):
    strength: int
    one: int
    other: int
    gap: float
    """The commonest time from the one to the other, by their own clocks."""
    ahead: float
    """By how much the other's clock is ahead."""


def clock_faults(tracks: Tracks, rows: Ints) -> Doubles:
    """Return the seconds by which each camera is ahead of most others, from rows in time order."""
    rows = rows[tracks.camera[rows] >= 0][-_MOST_TRACKS:]
    cameras = len(tracks.camera_names)
    if len(rows) <= _FEWEST_MATCHES or np.ptp(tracks.camera[rows]) == 0:
        return np.zeros(cameras)
    first, second = _look_alikes(tracks, rows)
    keys = tracks.camera[first] * cameras + tracks.camera[second]
    gaps = tracks.start[second] - tracks.start[first]
    order = np.lexsort((gaps, keys))
    found, begins = np.unique(keys[order], return_index=True)
    pairs = [
        _Pair(strength, *divmod(int(key), cameras), usual, ahead)
        for key, some in zip(found, np.split(gaps[order], begins[1:]), strict=False)
        if len(some) >= _FEWEST_MATCHES
        for strength, usual, ahead in [_compare_clocks(some)]
    ]
    return _offsets(sorted(pairs, reverse=True), np.bincount(tracks.camera[rows], None, cameras))


def _look_alikes(tracks: Tracks, rows: Ints) -> tuple[Ints, Ints]:
    """Pair some tracks with their nearest on other cameras. The lower camera code comes first."""
    chunks = np.array_split(rows, -(-len(rows) // _TRACKS_AT_ONCE))
    probes = rows[:: -(-len(rows) // _MOST_PROBES)]
    vectors, camera = tracks.embedding[probes].astype(np.float32), tracks.camera
    looks = np.zeros((len(tracks.camera_names), vectors.shape[1]), np.float32)
    np.add.at(looks, camera[probes], vectors)
    looks /= np.bincount(camera[probes], None, len(looks))[:, None] + 4

    def centred(some: Ints) -> Floats:
        return unit_rows(tracks.embedding[some] - looks[camera[some]])

    vectors, best, cosines = centred(probes), [], []
    for chunk in chunks:
        block = vectors @ centred(chunk).T
        block[camera[probes, None] == camera[chunk]] = -2
        for _ in range(_MATCHES):
            nearest = np.arange(len(probes)), block.argmax(1)
            best.append(chunk[nearest[1]])
            cosines.append(block[nearest])
            block[nearest] = -2
    top = np.argsort(cosines, axis=0)[-_MATCHES:]
    pairs = np.stack(
        [np.tile(probes, _MATCHES), np.take_along_axis(np.array(best), top, 0).ravel()]
    )
    pairs = np.where(camera[pairs[0]] < camera[pairs[1]], pairs, pairs[::-1])
    first, second = np.unique(pairs[:, camera[pairs[0]] != camera[pairs[1]]], axis=1)
    return first, second


def _compare_clocks(gaps: Doubles) -> tuple[int, float, float]:
    """Return how many of two cameras' sorted gaps are near their commonest, that, and any fault."""
    strength, usual = _peak(gaps, _MOST_SPREAD / 2)
    near = gaps[np.abs(gaps - usual) < 0.3 * abs(usual)]
    if abs(usual) < _SMALLEST_FAULT or len(near) < _FEWEST_MATCHES:
        return strength, usual, 0.0
    reach = min(_PUNCTUAL * abs(usual), _MOST_SPREAD)
    is_punctual = np.zeros(len(near), bool)
    for _ in ("one direction", "the other"):
        is_punctual |= np.abs(near - _peak(near[~is_punctual], reach)[1]) <= reach
    punctual = near[is_punctual]
    by_chance = bdtrc(len(punctual) - 3, len(near) - 2, _BY_CHANCE)
    if len(punctual) < _SURELY_MORE * len(near) or not by_chance < _SIGNIFICANCE:
        return strength, usual, 0.0
    step = round(usual / _TIME_ZONE_STEP) * _TIME_ZONE_STEP
    if step and abs(usual - step) < _NEAR_A_STEP:
        return strength, usual, step
    return (
        strength,
        usual,
        round(_between_two_peaks(near[(near >= punctual[0]) & (near <= punctual[-1])])),
    )


def _between_two_peaks(values: Doubles) -> float:
    """Return the point between two clear groups of sorted values, or 0 if they are one group."""
    count, centred = len(values), values - values.mean()
    before = np.arange(max(2, count // 5), count - max(2, count // 5) + 1)
    explained = np.cumsum(centred)[before - 1] ** 2 * count / (before * (count - before))
    if explained.max() <= _TWO_GROUPS * (centred @ centred):
        return 0.0
    cut = before[explained.argmax()]
    return float(np.median(values[:cut]) + np.median(values[cut:])) / 2


def _peak(values: Doubles, reach: float) -> tuple[int, float]:
    """Return the most sorted values that lie within `reach` of a point, and that point."""
    if not len(values):
        return 0, 0.0
    ends = np.searchsorted(values, values + 2 * reach, "right")
    low = int(np.argmax(ends - np.arange(len(values))))
    return int(ends[low] - low), float(values[low] + values[ends[low] - 1]) / 2


def _offsets(pairs: list[_Pair], sizes: Ints) -> Doubles:
    """Group the cameras that agree, strongest pairs first, and then set the groups side by side."""
    group, offset = np.arange(len(sizes)), np.zeros(len(sizes))
    if not (faulty := [pair for pair in pairs if pair.ahead]):
        return offset
    sides = np.array([(pair.one, pair.other) for pair in faulty])
    smallest = min(abs(pair.ahead) for pair in faulty)
    for pair in pairs:
        joined = np.where(group == group[pair.other], group[pair.one], group)
        if abs(pair.gap) < smallest / 3 and np.ptp(joined[sides], axis=1).all():
            group = joined
    # The most cameras are right. Between equals, those with fewer quarrels, and then the busier.
    members, quarrels = np.bincount(group), np.bincount(group[sides].ravel())
    busy = np.bincount(group, sizes)
    is_set = group == max(group[sides].flat, key=lambda g: (members[g], -quarrels[g], busy[g]))
    while across := [pair for pair in faulty if is_set[pair.one] != is_set[pair.other]]:
        _, known, unknown, _, ahead = across[0]
        if not is_set[known]:
            known, unknown, ahead = unknown, known, -ahead
        is_moved = group == group[unknown]
        offset[is_moved], is_set[is_moved] = offset[known] + ahead, True
    return offset
