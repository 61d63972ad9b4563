"""For each track, the few others whose vehicles are worth trying it with."""

import numpy as np

from samecar.arrays import Doubles, Ints
from samecar.association.appearance import log_ratio
from samecar.association.chain import Chain
from samecar.association.compiling import compiled, inlined
from samecar.association.likelihood import Scene
from samecar.association.rules import is_route
from samecar.association.transit import densities

_EACH_WAY = 8
_LOOK_ALIKES, _LEAST_LOOK_ALIKE = 5, 24.0
_LEAST_LOG_ODDS = -9.0
# A track with no partner yet is likelier to take one.
_FREE = 2.0
# One pair's look says less than a journey's, so it must not rule a track out.
_TRUST_IN_LOOKS = 0.7
# Pairs are first sifted by looks alone, which is far quicker: only the tail of far pairs passes.
_NEAR_SECONDS, _LEAST_NEAR_SCORE, _LEAST_FAR_SCORE = 300.0, -8, 20


@compiled
def find_candidates(scene: Scene, chain: Chain) -> Ints:
    """Return each track's likeliest earlier and later partners as pairs alone. -1 fills a row."""
    count, rules, previous, following = (
        len(scene.lane),
        scene.rules,
        chain.previous,
        chain.following,
    )
    found = np.full((2 * count, _EACH_WAY), -1)
    odds = np.full((2 * count, _EACH_WAY), _LEAST_LOG_ODDS)
    tracks = np.arange(count)
    lowest = -128 if scene.appearance.is_threshold or count < 200 else _LEAST_FAR_SCORE
    for one in range(count):
        scores, lane = scene.appearance.scores[one], scene.lane[one]
        near = np.searchsorted(scene.start, scene.start[one] + _NEAR_SECONDS)
        for other in range(one + 1, count):
            if scores[other] < lowest and (
                other >= near
                or scores[other] < _LEAST_NEAR_SCORE
                or (count > 6000 and not scene.transit.link[lane, scene.lane[other]])
            ):
                continue
            if len(rules.route_offsets) and not (
                is_route(rules, one, other) or is_route(rules, other, one)
            ):
                continue
            seconds, fold = scene.start[other] - scene.start[one], one % len(scene.transit.timed)
            timed, untimed = densities(scene.transit, fold, -1, lane, scene.lane[other], seconds)
            value = np.log((timed + untimed) / scene.rate[other])
            value += _TRUST_IN_LOOKS * log_ratio(scene.appearance, tracks[one:], 1, other)
            if following[one] != other:
                _offer(found, odds, 2 * other, one, value + _FREE * (following[one] < 0))
                _offer(found, odds, 2 * one + 1, other, value + _FREE * (previous[other] < 0))
    for track in range(count):
        # A leg that a move breaks must be one that another can make again.
        earlier = rules.confirmed[track] if rules.confirmed[track] >= 0 else previous[track]
        if earlier >= 0:
            _offer(found, odds, 2 * track, earlier, np.inf)
            _offer(found, odds, 2 * earlier + 1, track, np.inf)
    return found.reshape(count, -1)


@compiled
def find_look_alikes(scene: Scene) -> Ints:
    """Return the tracks of other trips that look most like each track. -1 fills a row."""
    count = len(scene.lane)
    found, best = (
        np.full((count, _LOOK_ALIKES), -1),
        np.full((count, _LOOK_ALIKES), _LEAST_LOOK_ALIKE),
    )
    for track in range(count):
        scores = scene.appearance.scores[track]
        for other in range(count):
            if (
                scores[other] > _LEAST_LOOK_ALIKE
                and abs(scene.start[other] - scene.start[track]) > scene.trip_gap
            ):
                _offer(found, best, track, other, float(scores[other]))
    return found


@inlined
def _offer(found: Ints, odds: Doubles, row: int, track: int, value: float) -> None:
    """Keep a row's best, in falling order."""
    place = found.shape[1] - 1
    if value > odds[row, place]:
        while place and value > odds[row, place - 1]:
            found[row, place], odds[row, place] = found[row, place - 1], odds[row, place - 1]
            place -= 1
        found[row, place], odds[row, place] = track, value
