"""Finding the untracked frames of a vehicle that stood still, which are one track.

Left apart, they would outnumber the traffic and pass for their camera's look. They show as a tight
cluster of near copies with nothing around it. Distances (one less the cosine) are judged against
those between distinct vehicles, since some models put all pictures close together.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from samecar.arrays import Doubles, Floats, Ints, Mask, unit_rows
from samecar.association.constraints import Constraints
from samecar.data.groups import members
from samecar.data.tracks import Tracks
from samecar.threads import spans

# Fewer cannot pass for a look, so linking joins them unaided.
_FEWEST = 8
_MOST_SAMPLED, _MOST_PROBES, _CROPS_AT_ONCE = 4096, 512, 50_000
_PICKS, _UNRELATED, _DROP, _SHEER_DROP, _LEVEL = 24, 0.5, 3.0, 10.0, 0.25
# Shares of the distance between vehicles: from a copy to another, and to their mean.
_NEAR, _LOOSEST, _STILL = 0.2, 0.2, 0.04
# A cluster reaches so many times its median distance from its mean.
_REACH, _MOST_STEPS = 2.5, 12
# The usual seconds between frames, for any vehicle and for one whose picture barely changes.
_VIDEO_GAP, _STILL_GAP = 2.0, 10.0
_FEWEST_SLOW, _PUNCTUAL, _SEEN_ELSEWHERE = 50, 0.1, 0.25
# A pause is so many usual gaps. Times may be rounded to a second.
_PAUSE, _SHORTEST_GAP = 20, 0.25


def merge_repeats(tracks: Tracks, constraints: Constraints) -> tuple[Tracks, Constraints, Ints]:
    """Make one track of each run of near copies. Also return each old row's new one."""
    same, different = (
        np.array(pairs, np.int64).reshape(-1, 2)
        for pairs in (constraints.same, constraints.different)
    )
    rows = np.arange(len(tracks))
    leader = rows.copy()
    for run in _runs(tracks, constraints.min_similarity):
        for part in _without_rejected(run, different):
            leader[part] = part[0]
    if np.array_equal(leader, rows):
        return tracks, constraints, rows

    # A frame that a person confirmed belongs in the run, and could not be linked from within it.
    ties = same[(tracks.camera[same[:, 0]] == tracks.camera[same[:, 1]])]
    ties = ties[(np.bincount(leader)[leader[ties]] > 1).any(1) & _are_lone(tracks)[ties].all(1)]
    edges = np.concatenate([np.column_stack([rows, leader]), ties])
    graph = coo_array((np.ones(len(edges)), tuple(edges.T)), (len(rows),) * 2)
    places = connected_components(graph, directed=False)[1].astype(np.int64)

    merged = tracks.take(np.unique(places, return_index=True)[1])
    for run in members(np.where(np.bincount(places)[places] > 1, places, -1)):
        place, start = places[run[0]], tracks.start[run]
        merged.embedding[place] = unit_rows(tracks.embedding[run].mean(0, np.float32))
        merged.start[place], merged.end[place] = np.fmin.reduce(start), np.fmax.reduce(start)
        merged.crop_count[place] = len(run)
    return merged, replace(constraints, same=places[same], different=places[different]), places


def _are_lone(tracks: Tracks) -> Mask:
    return (tracks.crop_count == 1) & ~(tracks.end > tracks.start)


def _runs(tracks: Tracks, min_similarity: float | None) -> Iterator[Ints]:
    """Yield the rows of each stay in front of a camera, in order of time."""
    order, random = np.lexsort((tracks.camera, tracks.start)), np.random.default_rng(0)
    lone = order[_are_lone(tracks)[order]]
    if len(lone) < _FEWEST:
        return
    sampled = random.permutation(order)[:_MOST_SAMPLED]
    sample = unit_rows(tracks.embedding[sampled].astype(np.float32))
    cameras = np.sum(np.bincount(tracks.camera[sampled] + 1) >= _FEWEST)
    scale = _distance_between_vehicles(sample, int(cameras))
    if min_similarity is not None:
        scale = min(scale, (1 - min_similarity) / _NEAR)
    for own in members(2 * (tracks.camera[lone] + 1) + np.isnan(tracks.start[lone])):
        for rows in (lone[own[span]] for span in spans(len(own), _CROPS_AT_ONCE)):
            vectors = unit_rows(tracks.embedding[rows].astype(np.float32))
            for inside, mean, spread in _clusters(vectors, scale, random):
                others = sample[tracks.camera[sampled] != tracks.camera[rows[0]]]
                alike = np.sum(1 - others @ mean <= _reach(spread, scale))
                is_fleet = alike * len(tracks) / len(sample) > _SEEN_ELSEWHERE * len(inside)
                times = tracks.start[rows[inside]]
                for stay in _stays(times, is_fleet, is_still=spread < _STILL * scale):
                    yield rows[inside[stay]]


def _distance_between_vehicles(vectors: Floats, cameras: int) -> float:
    """Measure it by farthest-first traversal (Gonzalez, 1985), which repeats do not sway.

    Each pick is the picture farthest from those before it. Where that distance drops sharply,
    the distinct vehicles have run out and only copies are left.
    """
    nearest, pick, radii = np.full(len(vectors), np.inf), 0, [_UNRELATED]
    for _ in range(min(cameras + _PICKS, len(vectors) // 2)):
        nearest = np.minimum(nearest, (1 - vectors @ vectors[pick]).clip(0))
        nearest[pick] = 0
        pick = int(nearest.argmax())
        radii.append(nearest[pick])
    for picks in range(max(cameras, 1), len(radii)):
        before, after = radii[picks - 1 : picks + 1]
        # With one pick a camera, the drop may be from their looks to their traffic. Only a far
        # deeper one, to featureless noise, shows that each has a single vehicle.
        is_noise = before > _SHEER_DROP * after and radii[-1] >= _LEVEL * after - 1e-5
        if is_noise or (picks > max(cameras, 1) and before > _DROP * after):
            return float(before)
    return float(radii[-1])


def _clusters(
    vectors: Floats, scale: float, random: np.random.Generator
) -> Iterator[tuple[Ints, Floats, float]]:
    """Yield each cluster's rows, their mean, and their median distance from it, by mean shift.

    Among distinct vehicles each step takes in more, until the cluster is too loose to be copies.
    """
    probes = random.permutation(len(vectors))[:_MOST_PROBES]
    is_near = vectors[probes] @ vectors.T > 1 - _NEAR * scale
    is_free = np.ones(len(vectors), bool)
    for probe, inside in zip(probes, is_near, strict=True):
        if not is_free[probe] or np.sum(inside := inside & is_free) < _FEWEST // 2:
            continue
        for _ in range(_MOST_STEPS):
            mean = unit_rows(vectors[inside].mean(0))
            distance = 1 - vectors @ mean
            if (spread := float(np.median(distance[inside]))) > _LOOSEST * scale:
                break
            before, inside = inside, is_free & (distance <= _reach(spread, scale))
            if np.array_equal(before, inside):
                is_free &= ~inside
                yield np.flatnonzero(inside), mean, spread
                break


def _reach(spread: float, scale: float) -> float:
    return _REACH * max(spread, _STILL * scale)


def _stays(times: Doubles, is_fleet: bool, is_still: bool) -> list[Ints]:
    """Cut near copies at their pauses, and keep the runs that come too fast to be passing traffic.

    Snapshots may come slowly, so very many count too, unless other cameras see as many like them.
    """
    if len(times) < _FEWEST:
        return []
    places, gaps, stays = np.arange(len(times)), np.diff(times), []
    if np.isnan(times[0]):
        return [places]
    pauses = np.flatnonzero(gaps > _PAUSE * max(np.median(gaps), _SHORTEST_GAP))
    for run in (run for run in np.split(places, pauses + 1) if len(run) >= _FEWEST):
        usual = np.median(own := gaps[run[:-1]])
        is_punctual = np.median(np.abs(own - usual)) <= _PUNCTUAL * usual
        are_snapshots = is_punctual or (is_still and usual <= _STILL_GAP)
        if usual <= _VIDEO_GAP or (are_snapshots and len(run) >= _FEWEST_SLOW and not is_fleet):
            stays.append(run)
    return stays


def _without_rejected(run: Ints, different: Ints) -> list[Ints]:
    """Cut a run in the fewest places that part each rejected pair."""
    pairs, order = different[np.isin(different, run).all(axis=1)], np.argsort(run)
    pairs, cuts = np.sort(order[np.searchsorted(run, pairs, sorter=order)], axis=1), [0]
    for earlier, later in pairs[np.argsort(pairs[:, 1])]:
        if cuts[-1] <= earlier < later:
            cuts.append(later)
    return np.split(run, cuts[1:])
