"""Drawing whole journeys from their posterior, by Markov chain Monte Carlo.

The idea is that of Pasula et al. (IJCAI 1999). The main move takes a track, or a run of tracks, out
of its journey, and puts it in any candidate's in proportion to the likelihood (Gibbs). The moves in
`jumps` do at once what this could do only by way of something far less likely.
"""

from typing import NamedTuple

import numpy as np

from samecar.arrays import Doubles, Ints
from samecar.association.chain import Chain, merge, read, write
from samecar.association.compiling import compiled, inlined, inner
from samecar.association.journeys import TRIP_GAP_SECONDS
from samecar.association.jumps import exchange, split_or_merge
from samecar.association.likelihood import LONGEST_JOURNEY, Scene, log_likelihood

DICE = 8

# What moves with a track: nothing, the rest of its trip, all that follows, or its whole trip.
_TRACK, _TRIP, _TAIL, _WHOLE_TRIP = range(4)
_TRIES_A_TRIP, _TRIES_A_RETURN = 0.3, 0.4
_NEIGHBOURS = 3


class Proposals(NamedTuple):
    """For each track, the others that a move may join it to or exchange it with."""

    candidates: Ints
    look_alikes: Ints
    next_in_lane: Ints


class _Workspace(NamedTuple):
    buffers: Ints
    homes: Ints
    weights: Doubles


@compiled
def sweep(scene: Scene, chain: Chain, proposals: Proposals, visits: Ints, dice: Doubles) -> None:
    """Try the moves on each of the tracks to visit, with a row of `DICE` random numbers each."""
    buffers, choices = (
        np.empty((4, 2 * LONGEST_JOURNEY), np.int64),
        proposals.candidates.shape[1] + 2,
    )
    work = _Workspace(buffers, np.empty(choices, np.int64), np.empty(choices))
    for track in range(len(scene.lane)):  # The models have changed since the last call.
        if chain.first[track] == track:
            length = read(chain, track, buffers[0])
            write(chain, buffers[0], length, log_likelihood(scene, buffers[0], length))
    for turn, track in enumerate(visits):
        _move(scene, chain, proposals, track, work, dice[turn])


@inlined
def _move(
    scene: Scene, chain: Chain, proposals: Proposals, track: int, work: _Workspace, dice: Doubles
) -> None:
    near, far, kind = proposals.candidates[track], proposals.look_alikes[track], dice[0]
    if chain.following[track] >= 0:
        _reassign(
            scene, chain, track, _TRIP if kind < _TRIES_A_TRIP else _TAIL, near, work, dice[1]
        )
    # A bare constant would have numba compile the function once more for each.
    _reassign(scene, chain, track, np.int64(_TRACK), near, work, dice[2])
    if kind > 1 - _TRIES_A_RETURN and far[0] >= 0:
        first = _first_of_trip(scene, chain, track)
        _reassign(scene, chain, first, np.int64(_WHOLE_TRIP), far, work, dice[3])
    other = track
    for _ in range(1 + int(kind * 1000) % _NEIGHBOURS):
        other = proposals.next_in_lane[other] if other >= 0 else -1
    if other >= 0 and chain.first[other] != chain.first[track]:
        exchange(scene, chain, track, other, kind < 0.5, work.buffers, dice[4])
    other = near[int(dice[5] * len(near))]
    if other >= 0:
        split_or_merge(scene, chain, track, other, work.buffers, dice[6], dice[7])


@inlined
def _can_be_undone(scene: Scene, run: Ints, home: Ints, extent: int) -> bool:
    """Whether the same move would cut just this run out of its new home again."""
    place = 0
    while place < len(home) and home[place] < run[0]:
        place += 1
    if (
        extent == _WHOLE_TRIP
        and place
        and scene.start[run[0]] - scene.start[home[place - 1]] <= TRIP_GAP_SECONDS
    ):
        return False
    if extent == _TRACK or place == len(home):
        return True
    return extent != _TAIL and scene.start[home[place]] - scene.start[run[-1]] > TRIP_GAP_SECONDS


@inlined
def _first_of_trip(scene: Scene, chain: Chain, track: int) -> int:
    before = chain.previous[track]
    while before >= 0 and scene.start[track] - scene.start[before] <= TRIP_GAP_SECONDS:
        track, before = before, chain.previous[before]
    return track


@inlined
def _cut(
    scene: Scene, chain: Chain, track: int, extent: int, run: Ints, rest: Ints
) -> tuple[int, int]:
    """Split a track's journey into the run that begins with it and the rest. Count both."""
    in_run = in_rest = 0
    each, is_inside = chain.first[track], False
    while each >= 0:
        if is_inside and extent != _TAIL:
            gap = scene.start[each] - scene.start[chain.previous[each]]
            is_inside = extent != _TRACK and gap <= TRIP_GAP_SECONDS
        if is_inside := is_inside or each == track:
            run[in_run] = each
            in_run += 1
        else:
            rest[in_rest] = each
            in_rest += 1
        each = chain.following[each]
    return in_run, in_rest


@inner
def _reassign(
    scene: Scene,
    chain: Chain,
    track: int,
    extent: int,
    candidates: Ints,
    work: _Workspace,
    dice: float,
) -> None:
    buffers, homes, weights = work
    run, rest, other, joined = buffers[0], buffers[1], buffers[2], buffers[3]
    in_run, in_rest = _cut(scene, chain, track, extent, run, rest)
    left = log_likelihood(scene, rest, in_rest)
    # The first choice is to stay, and the second to stand alone.
    homes[0], weights[0] = chain.first[track], chain.score[chain.first[track]]
    homes[1], weights[1] = -1, left + log_likelihood(scene, run, in_run) if in_rest else -np.inf
    count, best = 2, max(weights[0], weights[1])
    for candidate in candidates:
        home = chain.first[candidate] if candidate >= 0 else -1
        is_new = True
        for place in range(count):
            is_new &= homes[place] != home
        if not is_new:
            continue
        in_other = read(chain, home, other)
        if _can_be_undone(scene, run[:in_run], other[:in_other], extent):
            length = merge(run, in_run, other, in_other, joined)
            homes[count] = home
            weights[count] = left + log_likelihood(scene, joined, length) - chain.score[home]
            count, best = count + 1, max(best, weights[count])

    total = 0.0
    for place in range(count):
        total += np.exp(weights[place] - best)
        weights[place] = total
    chosen = 0
    while chosen < count - 1 and weights[chosen] <= dice * total:
        chosen += 1
    if chosen:
        length = merge(run, in_run, other, read(chain, homes[chosen], other), joined)
        write(chain, rest, in_rest, left)
        write(chain, joined, length, log_likelihood(scene, joined, length))
