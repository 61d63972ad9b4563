"""The probability that a query shows the vehicle of a stored track.

The query is tried in each stored journey, by the likelihood that linking uses, and as a stranger.
So a front finds its rear through the sightings between them.
"""

import numpy as np

from samecar.arrays import Doubles, Ints, Mask
from samecar.association.appearance import REMEMBERED, Appearance, log_ratio
from samecar.association.chain import merge
from samecar.association.compiling import compiled
from samecar.association.constraints import Constraints
from samecar.association.lanes import arrival_rates, lanes_of
from samecar.association.likelihood import LONGEST_JOURNEY, Scene, log_likelihood
from samecar.association.normalisation import Normalised, level_cameras, pair_scores
from samecar.association.period import Period
from samecar.association.rules import make_rules
from samecar.association.site import Site
from samecar.data.tracks import Tracks

_STRANGER_ODDS, _STRANGER_ODDS_ON_SITE = 0.5, 0.3
"""The prior odds that a query's vehicle is not in the gallery. They are lower if it passed one of
the cameras while they recorded."""

# The odds that a vehicle is another, however like the query it looks.
_TWINS = 0.15
_TIME_MISLEADS = 0.1
_RARELY_REVISITS = 0.1
# A close look-alike of a query from no known camera is often just that camera's.
_MAY_BE_OWN_CAMERA = 0.3
_SAME_PASSAGE, _SAME_PASSAGE_SECONDS = 0.1, 2.0
_REACH = 3600.0
# A vehicle that is often seen is likelier to be asked for, but a parked one has hundreds of frames.
_MOST_SIGHTINGS = 32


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
        some = _Comparison(site.periods[number], query, candidates.take(rows), labels[:, rows])
        probabilities[rows] = some.probabilities(total)
    return probabilities


class _Comparison:
    """One period's candidates and the query in order of time, with every sample's journeys."""

    def __init__(self, period: Period, query: Tracks, candidates: Tracks, labels: Ints) -> None:
        self.period = period
        both = zip(_as_seen(period, candidates, True), _as_seen(period, query, False), strict=True)
        columns = [np.concatenate(pair) for pair in both]
        self.order = np.argsort(columns[1], kind="stable")
        self.camera, self.start, self.end, self.direction, self.classes, *normalised = (
            column[self.order] for column in columns
        )
        self.scores = pair_scores(Normalised(*normalised))
        level_cameras(self.scores, self.camera)
        self.query = int(self.order.argmax())
        others = np.delete(np.arange(len(self.order)), self.query)
        labels = labels[:, self.order[others]]
        in_order = np.sort(labels, axis=1)
        is_first = np.diff(in_order, axis=1, prepend=in_order[:, :1] - 1).ravel() != 0
        # The journeys lie end to end, each from its offset.
        self.members = others[np.argsort(labels, axis=1, kind="stable")].ravel()
        self.offsets = np.append(np.flatnonzero(is_first), is_first.size)

    def probabilities(self, all_tracks: int) -> Doubles:
        """Return one for each candidate, in the order that they were given."""
        count, sizes = len(self.order) - 1, np.diff(self.offsets)
        camera, time = self.camera[self.query], self.start[self.query]
        lanes, shares = self._query_lanes()
        by_look = shares @ [self._by_look(lane) for lane in lanes]
        is_own_camera = (self.camera == camera) & (camera >= 0)
        revisit = np.clip(self.period.revisits, _RARELY_REVISITS, 1)
        prior = np.minimum(sizes, _MOST_SIGHTINGS) / all_tracks
        odds = by_look * prior * np.where(self._has(is_own_camera), revisit, 1)
        if camera < 0 and len(self.period.cameras) > 1:
            odds *= _MAY_BE_OWN_CAMERA
        twins, stranger, (first, last) = _TWINS * odds, _STRANGER_ODDS, self.period.span
        if self.period.is_dated and camera >= 0 and first - _REACH < time < last + _REACH:
            by_time = shares @ [self._by_time(lane) for lane in lanes]
            # The query may be another frame of a stored track.
            is_during = np.abs(time - time.clip(self.start, self.end)) <= _SAME_PASSAGE_SECONDS
            by_time += _SAME_PASSAGE * self._has(is_own_camera & is_during) * by_look
            odds = _TIME_MISLEADS * odds + (1 - _TIME_MISLEADS) * by_time
            stranger = _STRANGER_ODDS_ON_SITE
        sample = self.offsets[:-1] // count
        chance = odds / (stranger + np.bincount(sample, odds + twins)[sample])
        return np.bincount(self.order[self.members], chance.repeat(sizes), count) / (sample[-1] + 1)

    def _has(self, flags: Mask) -> Mask:
        return np.logical_or.reduceat(flags[self.members], self.offsets[:-1])

    def _query_lanes(self) -> tuple[Ints, Doubles]:
        """Return the lanes that the query may be in, and the chance of each."""
        camera, direction = self.camera[[self.query]], self.direction[[self.query]]
        lanes = lanes_of(camera, direction, self.period.road_axes)
        if np.isnan(direction[0]) and camera[0] >= 0:
            lanes = np.unique(self.period.lanes[camera])
        tracks = 1 + (self.period.observed.lane == lanes[:, None]).sum(1)
        return lanes, tracks / tracks.sum()

    def _appearance(self, query_lane: int) -> Appearance:
        period, is_blind = self.period, bool(self.camera[self.query] < 0)
        lane = lanes_of(self.camera, self.direction, period.road_axes)
        lane[self.query] = query_lane
        affinity, weights = period.affinity * (not is_blind), period.appearance_weights
        return Appearance(
            self.scores,
            self.classes,
            lane,
            affinity,
            weights[int(is_blind)],
            False,
            period.is_capped,
        )

    def _by_look(self, query_lane: int) -> Doubles:
        """Return the likelihood ratio of the query's look for each journey."""
        appearance = self._appearance(query_lane)
        return np.exp(_log_ratios(appearance, self.members, self.offsets, self.query))

    def _by_time(self, query_lane: int) -> Doubles:
        """Return each journey's likelihood with the query in it, over that without."""
        # A track with no time, or of a camera that the period never saw, cannot be placed.
        is_placed = ((self.camera >= 0) & ~np.isnan(self.start))[self.members]
        members, offsets = self.members[is_placed], np.append(0, is_placed.cumsum())[self.offsets]
        period, appearance = self.period, self._appearance(query_lane)
        rate = arrival_rates(
            period.observed.lane, period.observed.start, appearance.lane, self.start
        )
        rules = make_rules(Constraints(), self.camera, self.start, self.end, len(period.cameras))
        scene = Scene(appearance.lane, self.start, rate, appearance, period.transit, rules, np.inf)
        return np.exp(_gains(scene, members, offsets, self.query))


def _as_seen(period: Period, tracks: Tracks, are_members: bool) -> tuple[np.ndarray, ...]:
    """Return the tracks' columns with the period's camera codes, clocks and looks."""
    faults = np.array([period.clock_faults.get(name, 0) for name in (*tracks.camera_names, "")])
    camera = period.codes(tracks.camera, tracks.camera_names)
    start, end = tracks.start - faults[tracks.camera], tracks.end - faults[tracks.camera]
    embedding = tracks.embedding.astype(np.float32)
    normalised = period.normaliser(embedding, camera, start, are_members=are_members)
    return camera, start, end, tracks.direction, tracks.vehicle_class, *normalised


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
def _log_ratios(appearance: Appearance, members: Ints, offsets: Ints, query: int) -> Doubles:
    ratios = np.full(len(offsets) - 1, -np.inf)
    for number in range(len(ratios)):
        journey = members[offsets[number] : offsets[number + 1]]
        for length in range(len(journey), 0, -REMEMBERED):
            length = max(length, min(len(journey), REMEMBERED))
            ratios[number] = max(ratios[number], log_ratio(appearance, journey, length, query))
    return ratios
