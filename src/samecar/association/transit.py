"""The transit model: where and when a vehicle is next seen.

A lane is a camera, or one of its two directions where tracks have one. After each track a vehicle
does one of three things, with chances that depend on its last two lanes: it follows a link to
another lane in that link's typical time, it turns up anywhere at no typical time, or it is never
seen again. The share of the second is how often time tells nothing.

A leg must not be evidence for itself, so the tracks are dealt into folds, and a fold's tables are
counted from the other folds (cross-fitting).
"""

from typing import NamedTuple

import numpy as np

from samecar.arrays import Doubles, Floats, Ints
from samecar.association.compiling import compiled, inlined
from samecar.association.journeys import LONGEST_LEG_SECONDS

# Bins are even in log(1 + seconds / _SCALE), and reach to about ten days.
_SCALE, _BINS_A_UNIT, _BINS = 4.0, 14, 172
_EDGES = _SCALE * np.expm1(np.arange(_BINS + 1) / _BINS_A_UNIT)
# A camera often misses a vehicle, so the tracks after next are evidence for a link too.
_SKIPS = (1.0, 0.15, 0.05)
_SKIPS_FOR_TIMES = (1.0, 0.7, 0.4)
_NARROW, _WIDE, _VAGUE = 0.08, 0.25, 0.5
# Each estimate leans on a broader one, as if that came from so many legs.
_PRIOR_FOR_TURNS, _PRIOR_FOR_LANES, _PRIOR_FOR_TIMES, _PRIOR_FOR_ALL = 4.0, 3.0, 0.7, 4.0
_RETURNS, _PRIOR_FOR_RETURNS = (0.3, 0.7), 20.0
# A vehicle comes back where others are first seen.
_LIKE_BIRTHS = 0.3
_LEAST_END, _NO_PARTNERS = 0.25, 0.05


class Transit(NamedTuple):
    """Tables whose first axis, if they have more than one, is the fold. Densities are a second."""

    link: Ints
    """From lane and to lane. Link 0 stands for every pair that has no legs."""
    outcomes: Floats
    """By `context`, the chance of each lane by its link, of no typical time, and of the end."""
    timed: Floats
    """By link and bin."""
    untimed: Floats
    """By bin."""
    arrival: Doubles
    """Each lane's share of the legs with no typical time."""
    repeat: float
    """How much likelier than by that share such a leg is to return to its own lane."""
    birth: Doubles
    """The share of each lane's tracks that are a vehicle's first."""


class Observed(NamedTuple):
    """Journeys to learn from. Each row of the last two is one sample."""

    lane: Ints
    start: Doubles
    following: Ints
    """Each track's successor, or -1."""
    is_timed: Floats
    """The probability that the leg to it kept to a link's typical time."""


@inlined
def context(model: Transit, before: int, lane: int) -> int:
    """Number what a vehicle's next step depends on. `before` is -1 on its first track."""
    lanes = len(model.birth)
    if before < 0:
        return lane
    link = model.link[before, lane]
    return 2 * lanes + link if link else lanes + lane


@inlined
def densities(
    model: Transit, fold: int, before: int, lane: int, reached: int, seconds: float
) -> tuple[float, float]:
    """Return the density of next being seen at `reached` after `seconds`: timed, and untimed."""
    row = context(model, before, lane)
    place = min(int(np.log(1 + seconds / _SCALE) * _BINS_A_UNIT), _BINS - 1)
    timed = model.outcomes[fold, row, reached] * model.timed[fold, model.link[lane, reached], place]
    untimed = model.outcomes[fold, row, -2] * model.arrival[reached] * model.untimed[fold, place]
    return timed, untimed * model.repeat if lane == reached else untimed


@compiled
def timed_shares(model: Transit, lane: Ints, start: Doubles, previous: Ints) -> Floats:
    """Return, for each track, the probability that the leg from it is a timed one."""
    shares = np.zeros(len(lane), np.float32)
    for track, first in enumerate(previous):
        if first >= 0:
            before = lane[previous[first]] if previous[first] >= 0 else -1
            fold, seconds = first % len(model.timed), start[track] - start[first]
            timed, untimed = densities(model, fold, before, lane[first], lane[track], seconds)
            shares[first] = timed / (timed + untimed)
    return shares


def fit_transit(observed: Observed, lanes: int, folds: int) -> Transit:
    """Count the journeys' legs. With one fold, every leg counts, which is for other tracks."""
    lane, start, following, is_timed = observed
    draws, count = following.shape
    # The samples lie end to end, as if they were so many times the tracks at a share of the weight.
    weight, track = 1 / max(draws, 1), np.tile(np.arange(count), draws)
    after = np.where(following >= 0, following + count * np.arange(draws)[:, None], -1).ravel()
    at, fold, share = lane[track], track % folds, is_timed.ravel()
    before = np.full(len(after), -1)
    before[after[after >= 0]] = at[after >= 0]
    first, second, skips, chance = _pairs(after, share)
    place = np.searchsorted(_EDGES[1:-1], start[track[second]] - start[track[first]], "right")

    def counted(rows: Ints, weights: Doubles, *axes: tuple[Ints, int]) -> Floats:
        shape = (folds, *(size for _, size in axes))
        flat = np.ravel_multi_index((fold[rows], *(index for index, _ in axes)), shape)
        counts = np.bincount(flat, weight * weights, np.prod(shape)).astype(np.float32)
        counts = counts.reshape(shape)
        return counts if folds == 1 else counts.sum(0) - counts

    for_times = chance * np.take(_SKIPS_FOR_TIMES, skips)
    support = np.bincount(at[first] * lanes + at[second], weight * for_times, lanes**2)
    link = np.where(support > 0.5, np.cumsum(support > 0.5), 0).reshape(lanes, lanes)
    links, of_pair = int(link.max()) + 1, link[at[first], at[second]]

    direct = skips == 0
    leaving, free = first[direct], 1 - chance[direct]
    longest = max(start[-1] - start[0], LONGEST_LEG_SECONDS)
    untimed = counted(leaving, free, (place[direct], _BINS)) @ _kernel(_VAGUE)
    usual = counted(leaving, chance[direct], (place[direct], _BINS)) @ _kernel(_VAGUE)
    usual = _posterior(usual, _log_uniform(LONGEST_LEG_SECONDS), _PRIOR_FOR_ALL)
    times = counted(first, for_times * (of_pair > 0), (of_pair, links), (place, _BINS))
    sharp = 1 - 10 / (10 + times.sum(2, keepdims=True))
    times = sharp * (times @ _kernel(_NARROW)) + (1 - sharp) * (times @ _kernel(_WIDE))

    ends = np.flatnonzero(after < 0)
    rows = np.concatenate([first, leaving, ends])
    outcome = np.concatenate([at[second], np.full(len(free), lanes), np.full(len(ends), lanes + 1)])
    weights = np.concatenate([chance * np.take(_SKIPS, skips), free, np.ones(len(ends))])
    by_link = link[before, at]
    contexts = np.where(before < 0, at, np.where(by_link > 0, 2 * lanes + by_link, lanes + at))
    turns = counted(rows, weights, (contexts[rows], 2 * lanes + links), (outcome, lanes + 2))
    by_lane = counted(rows, weights, (at[rows], lanes), (outcome, lanes + 2))
    busy = _posterior(np.bincount(lane, minlength=lanes), 1 / lanes, 1)
    kinds = np.add.reduceat(by_lane.sum(1), [0, lanes, lanes + 1], axis=1)
    kinds = _posterior(kinds, np.array([0.3, 0.2, 0.5]), _PRIOR_FOR_ALL)
    anywhere = np.hstack([kinds[:, :1] * busy, kinds[:, 1:]]).astype(np.float32)
    usual_return = _posterior(by_lane.sum(1)[:, -2:], np.array(_RETURNS), _PRIOR_FOR_RETURNS)
    returns = _posterior(by_lane[..., -2:], usual_return[:, None], _PRIOR_FOR_RETURNS)
    by_lane = _posterior(by_lane, anywhere[:, None], _PRIOR_FOR_LANES)
    lane_of_context = np.concatenate([np.arange(lanes), np.arange(lanes), [0], link.nonzero()[1]])
    outcomes = _posterior(turns, by_lane[:, lane_of_context], _PRIOR_FOR_TURNS)
    # Few trips end in any one context, so whether a vehicle then comes back is judged more broadly.
    returns = _posterior(turns[..., -2:], returns[:, lane_of_context], _PRIOR_FOR_RETURNS)
    outcomes[..., -2:] = outcomes[..., -2:].sum(-1, keepdims=True) * returns

    reached = at[second[direct]]
    births = np.bincount(at[before < 0], minlength=lanes) * weight
    arrivals = np.bincount(reached, weight * free, lanes)
    arrival = _posterior(arrivals + _LIKE_BIRTHS * births, busy, lanes / 2)
    repeats, expected = free @ (reached == at[leaving]), free @ arrival[at[leaving]]
    seen = np.bincount(at, minlength=lanes) * weight
    widths = np.diff(_EDGES).astype(np.float32)
    return Transit(
        link,
        outcomes,
        _posterior(times, usual[:, None], _PRIOR_FOR_TIMES) / widths,
        _posterior(untimed, _log_uniform(longest), _PRIOR_FOR_ALL) / widths,
        arrival,
        float((weight * repeats + 0.5) / (weight * expected + 1)),
        (births + 3 * (births.sum() + 2) / (seen.sum() + 4)) / (seen + 3),
    )


def with_partners(model: Transit, partners: float) -> Transit:
    """Bound the chance that a journey ends, by how many partners a track is known to have."""
    outcomes, lanes = model.outcomes.copy(), len(model.birth)
    is_first = (np.arange(outcomes.shape[1]) < lanes)[:, None]
    most = np.where(is_first, 1 - partners, 2 - partners).clip(min=_LEAST_END)
    end = np.minimum(outcomes[..., -1:], most)
    if partners < _NO_PARTNERS:
        end = end.clip(min=1 - _NO_PARTNERS)
    outcomes[..., :-1] *= (1 - end) / outcomes[..., :-1].sum(-1, keepdims=True)
    outcomes[..., -1:] = end
    return model._replace(
        outcomes=outcomes, birth=model.birth.clip(max=max(2 - partners, _LEAST_END))
    )


def _pairs(after: Ints, is_timed: Floats) -> tuple[Ints, Ints, Ints, Doubles]:
    """Return each track with its next few, how many lie between, and that every leg was timed."""
    first = second = np.arange(len(after))
    chance, found = np.ones(len(after)), []
    for skips in range(len(_SKIPS)):
        goes_on = after[second] >= 0
        chance = (chance * is_timed[second])[goes_on]
        first, second = first[goes_on], after[second[goes_on]]
        found.append((first, second, np.full(len(first), skips), chance))
    first, second, between, chance = map(np.concatenate, zip(*found, strict=True))
    return first, second, between, chance


def _posterior(counts: np.ndarray, prior: np.ndarray | float, strength: float) -> np.ndarray:
    """Return the mean of a Dirichlet posterior along the last axis."""
    return (counts + strength * prior) / (counts.sum(-1, keepdims=True) + strength)


def _kernel(width: float) -> Floats:
    """Return the matrix that smooths a histogram of times."""
    distance = np.subtract.outer(np.arange(_BINS), np.arange(_BINS)) / (width * _BINS_A_UNIT)
    kernel = np.exp(-np.minimum(distance**2 / 2, 40))
    return (kernel / kernel.sum(1, keepdims=True)).astype(np.float32)


def _log_uniform(longest: float) -> Floats:
    shares = np.minimum(1, longest / _EDGES[1:]) ** 2
    return (shares / shares.sum()).astype(np.float32)
