"""The probability that a query shows the vehicle of a stored track.

The query is tried in each stored journey, by the likelihood that linking uses, and as a stranger.
So a front finds its rear through the sightings between them.
"""

import numpy as np

from samecar.arrays import Doubles, Ints
from samecar.association.appearance import REMEMBERED, Appearance, log_ratio
from samecar.association.compiling import compiled
from samecar.association.constraints import Constraints
from samecar.association.lanes import arrival_rates, lanes_of
from samecar.association.likelihood import LONGEST_JOURNEY, Scene, log_likelihood, merge
from samecar.association.normalisation import Normalised, pair_scores
from samecar.association.period import Period
from samecar.association.rules import make_rules
from samecar.association.site import Site
from samecar.data.tracks import Tracks

_STRANGER_ODDS = 0.7
"""The prior odds that a query's vehicle is not in the gallery."""

_TIME_MISLEADS = 0.1
_RARELY_REVISITS = 0.1
_SAME_PASSAGE_SECONDS = 2.0


def match_probabilities(site: Site, query: Tracks, candidates: Tracks, vehicle: Ints) -> Doubles:
    """Return, for each candidate, the probability that it is the one query's vehicle.

    The candidates should be the tracks that look most like the query, those within the site's
    horizon of its time, and the rest of their journeys. They must not depend on a user's filters.
    `vehicle` labels their journeys, with -1 for none. Given rows of samples, it averages over them.
    """
    probabilities = np.zeros(len(candidates))
    if not site.periods:
        return probabilities
    labels, home = np.atleast_2d(vehicle), site.period_of(candidates.start)
    labels = np.where(labels < 0, -1 - np.arange(len(candidates)), labels)
    total = sum(period.track_count for period in site.periods)
    # A vehicle may come back in every period, so the periods' journeys are not rivals.
    for number in np.unique(home):
        rows = np.flatnonzero(home == number)
        some = candidates.take(rows)
        probabilities[rows] = _in_period(site.periods[number], query, some, labels[:, rows], total)
    return probabilities


def _in_period(
    period: Period, query: Tracks, candidates: Tracks, labels: Ints, total: int
) -> Doubles:
    camera, start, end = (
        np.concatenate(pair)
        for pair in zip(
            _when_and_where(period, candidates), _when_and_where(period, query), strict=True
        )
    )
    order = np.argsort(start, kind="stable")
    place = int(np.flatnonzero(order == len(candidates))[0])
    others = np.delete(np.arange(len(order)), place)
    normalised = [
        period.normaliser(
            tracks.embedding.astype(np.float32), camera[rows], start[rows], are_members=members
        )
        for tracks, rows, members in (
            (candidates, slice(-1), True),
            (query, slice(-1, None), False),
        )
    ]
    scores = pair_scores(
        Normalised(*(np.concatenate(pair)[order] for pair in zip(*normalised, strict=True)))
    )
    classes = np.append(candidates.vehicle_class, query.vehicle_class)[order]
    appearance = Appearance(scores, classes, period.appearance_weights)
    direction = np.append(candidates.direction, query.direction)[order]
    camera, start, end = camera[order], start[order], end[order]

    # Every sample's journeys, end to end.
    labels = labels[:, order[others]]
    by_label = np.argsort(labels, axis=1, kind="stable")
    in_order = np.take_along_axis(labels, by_label, 1)
    is_first = np.diff(in_order, axis=1, prepend=in_order[:, :1] - 1).ravel() != 0
    members, offsets = others[by_label].ravel(), np.append(np.flatnonzero(is_first), is_first.size)
    sizes, by_look = np.diff(offsets), np.exp(_by_look(appearance, members, offsets, place))

    def has(flags: np.ndarray) -> np.ndarray:
        return np.add.reduceat(flags[members], offsets[:-1]) > 0

    is_own_camera = (camera == camera[place]) & (camera >= 0)
    revisit = np.clip(period.revisits, _RARELY_REVISITS, 1)
    odds = by_look * sizes / total * np.where(has(is_own_camera), revisit, 1)
    first, last = period.span
    if period.is_dated and camera[place] >= 0 and first - 3600 < start[place] < last + 3600:
        by_time = _by_time(
            period, appearance, camera, start, end, direction, members, offsets, place
        )
        # The query may be another frame of a stored track.
        is_during = (start - _SAME_PASSAGE_SECONDS <= start[place]) & (
            start[place] <= end + _SAME_PASSAGE_SECONDS
        )
        by_time += has(is_own_camera & is_during) * by_look / 10
        odds = _TIME_MISLEADS * odds + (1 - _TIME_MISLEADS) * by_time

    sample = offsets[:-1] // len(others)
    chance = odds / (_STRANGER_ODDS + np.bincount(sample, odds)[sample])
    found = np.bincount(order[members], np.repeat(chance, sizes), len(others))
    return found / len(labels)


def _when_and_where(period: Period, tracks: Tracks) -> tuple[Ints, Doubles, Doubles]:
    ahead = np.array([period.clock_faults.get(name, 0) for name in (*tracks.camera_names, "")])
    camera = period.codes(tracks.camera, tracks.camera_names)
    return camera, tracks.start - ahead[tracks.camera], tracks.end - ahead[tracks.camera]


def _by_time(
    period: Period,
    appearance: Appearance,
    camera: Ints,
    start: Doubles,
    end: Doubles,
    direction: Doubles,
    members: Ints,
    offsets: Ints,
    query: int,
) -> Doubles:
    """Return each journey's likelihood with the query in it, over that without."""
    # A track of a camera that the period never saw, or with no time, cannot be placed.
    is_placed = ((camera >= 0) & ~np.isnan(start))[members]
    members, offsets = members[is_placed], np.append(0, np.cumsum(is_placed))[offsets]
    lane, observed = lanes_of(camera, direction, period.road_axes), period.observed
    rules = make_rules(Constraints(), camera, start, end, len(period.cameras))
    ways = np.unique(period.lanes[camera[query]]) if np.isnan(direction[query]) else lane[[query]]
    ratios, rates = [], []
    for way in ways:
        lane[query] = way
        rate = arrival_rates(observed.lane, observed.start, lane, start)
        scene = Scene(lane, start, rate, appearance, period.transit, rules)
        ratios.append(np.exp(_gains(scene, members, offsets, query)))
        rates.append(rate[query])
    return np.average(ratios, axis=0, weights=rates)


@compiled
def _gains(scene: Scene, members: Ints, offsets: Ints, query: int) -> Doubles:
    gains = np.full(len(offsets) - 1, -np.inf)
    joined, alone = np.empty(LONGEST_JOURNEY, np.int64), np.array([query])
    for number in range(len(gains)):
        journey = members[offsets[number] : offsets[number + 1]]
        # A journey may have grown past the limit, or have been joined by hand against the rules.
        if 0 < len(journey) < LONGEST_JOURNEY:
            without = log_likelihood(scene, journey, len(journey))
            if without > -np.inf:
                length = merge(journey, len(journey), alone, 1, joined)
                gains[number] = log_likelihood(scene, joined, length) - without
    return gains


@compiled
def _by_look(appearance: Appearance, members: Ints, offsets: Ints, query: int) -> Doubles:
    ratios = np.full(len(offsets) - 1, -np.inf)
    for number in range(len(ratios)):
        journey = members[offsets[number] : offsets[number + 1]]
        for length in range(len(journey), 0, -REMEMBERED):
            length = max(length, min(len(journey), REMEMBERED))
            ratios[number] = max(ratios[number], log_ratio(appearance, journey, length, query))
    return ratios
