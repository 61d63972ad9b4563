"""For each track, the few others whose vehicles are worth trying it with."""

import numpy as np

from samecar.arrays import Doubles, Ints
from samecar.association.appearance import log_ratio
from samecar.association.chain import Chain
from samecar.association.compiling import compiled, inlined
from samecar.association.journeys import TRIP_GAP_SECONDS
from samecar.association.likelihood import Scene
from samecar.association.rules import is_route
from samecar.association.transit import densities

_EACH_WAY = 8
_LOOK_ALIKES, _LEAST_LOOK_ALIKE = 5, 24.0
_LEAST_LOG_ODDS, _LEAST_BY_TIME = -9.0, 1e-3
# A track with no partner yet is likelier to take one.
_FREE = 2.0
# One pair's look says less than a journey's, so it must not rule a track out.
_TRUST_IN_LOOKS = 0.7
# Pairs are first sifted by looks alone, which is far quicker: only the tail of far pairs passes.
_LEAST_NEAR_SCORE, _CLEAR_SCORE, _CLEAR_AMONG_MANY = -8, 20, 28
# Among few tracks every pair is tried, and among many only near pairs on a known link.
_FEW, _MANY = 200, 6000


@compiled
def find_candidates(scene: Scene, chain: Chain) -> Ints:
    """Return each track's likeliest earlier and later partners as pairs alone. -1 fills a row."""
    count, confirmed, tracks = len(scene.lane), scene.rules.confirmed, np.arange(len(scene.lane))
    found = np.full((2 * count, _EACH_WAY), -1)
    odds = np.full((2 * count, _EACH_WAY), _LEAST_LOG_ODDS)
    kept = np.empty(count, np.int64)
    clear = _CLEAR_SCORE if count < _MANY else _CLEAR_AMONG_MANY
    clear = -128 if scene.appearance.is_threshold or count < _FEW else clear
    for one in range(count):
        for other in kept[: _sift(scene, one, clear, kept)]:
            is_clear = scene.appearance.scores[one, other] >= clear
            value = _log_odds(scene, tracks[one:], other, is_clear)
            if chain.following[one] != other:
                _offer(found, odds, 2 * other, one, value + _FREE * (chain.following[one] < 0))
                _offer(found, odds, 2 * one + 1, other, value + _FREE * (chain.previous[other] < 0))
    for track in range(count):
        # A leg that a move breaks must be one that another can make again.
        earlier = confirmed[track] if confirmed[track] >= 0 else chain.previous[track]
        if earlier >= 0:
            _offer(found, odds, 2 * track, earlier, np.inf)
            _offer(found, odds, 2 * earlier + 1, track, np.inf)
    return found.reshape(count, -1)


@inlined
def _sift(scene: Scene, one: int, clear: int, out: Ints) -> int:
    """List the later tracks that are worth scoring, and count them. It has no branch to guess."""
    scores, links = scene.appearance.scores[one], scene.transit.link[scene.lane[one]]
    kept, other, is_small = 0, one + 1, len(scores) < _MANY
    while other < len(scores) and scene.start[other] < scene.start[one] + TRIP_GAP_SECONDS:
        is_linked = is_small | (links[scene.lane[other]] > 0)
        out[kept] = other
        kept += (scores[other] >= clear) | (is_linked & (scores[other] >= _LEAST_NEAR_SCORE))
        other += 1
    for far in range(other, len(scores)):
        out[kept] = far
        kept += scores[far] >= clear
    return kept


@inlined
def _log_odds(scene: Scene, journey: Ints, other: int, is_clear: bool) -> float:
    """Score a journey's first track with a later one. An unclear look needs a likely time."""
    one, rules, lane = journey[0], scene.rules, scene.lane
    if len(rules.route_offsets) and not (
        is_route(rules, one, other) or is_route(rules, other, one)
    ):
        return -np.inf
    seconds, fold = scene.start[other] - scene.start[one], one % len(scene.transit.timed)
    timed, untimed = densities(scene.transit, fold, -1, lane[one], lane[other], seconds)
    by_time = (timed + untimed) / scene.rate[other]
    if by_time < _LEAST_BY_TIME and not is_clear:
        return -np.inf
    return np.log(by_time) + _TRUST_IN_LOOKS * log_ratio(scene.appearance, journey, 1, other)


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
