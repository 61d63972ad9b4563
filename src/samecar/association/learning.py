"""Linking one window of tracks, while its models are learnt from the links (stochastic EM)."""

from collections import deque
from typing import NamedTuple

import numpy as np

from samecar.arrays import Doubles, Floats, Ints
from samecar.association.appearance import Appearance
from samecar.association.calibration import (
    PRIOR_WEIGHTS,
    fit_affinity,
    fit_appearance,
    support_of_looks,
)
from samecar.association.candidates import find_candidates, find_look_alikes
from samecar.association.chain import Chain
from samecar.association.consensus import consensus
from samecar.association.constraints import Constraints
from samecar.association.discovery import discover_links
from samecar.association.journeys import TRIP_GAP_SECONDS, legs
from samecar.association.lanes import (
    arrival_rates,
    birth_factors,
    lane_mates,
    lane_table,
    lanes_of,
    road_axes,
)
from samecar.association.likelihood import Scene
from samecar.association.looks_alone import LooksAlone
from samecar.association.normalisation import (
    Normalised,
    Normaliser,
    Scores,
    level_cameras,
    pair_scores,
)
from samecar.association.period import Period
from samecar.association.returns import first_of, is_return, with_doubt
from samecar.association.rules import make_rules
from samecar.association.sampling import DICE, Proposals, sweep
from samecar.association.transit import Observed, fit_transit, timed_shares, with_partners
from samecar.data.tracks import Tracks

SAMPLES = 20

_ROUNDS, _REMEMBERED, _ROUNDS_A_SEARCH = 24, 3, 4
# Each comes just before a search for candidates, and leaves rounds to unlearn a false link.
_ROUNDS_OF_DISCOVERY = (3, 7, 11, 15)
_EFFORT, _MOST_CHAINS, _FEW_TRACKS = 8000, 4, 20
_FULL_ROUNDS, _SHARE_LEARNING, _SHARE_SAMPLING = 6, 0.4, 0.2
_MOST_PROBES = 2000
# Two tracks are often each other's nearest, so the usual 1.6 would be too low.
_SURELY_APART = 2.3


class Linked(NamedTuple):
    """A window's labels, which are the rows of each journey's first track."""

    vehicle: Ints
    samples: Ints
    period: Period


def link_window(tracks: Tracks, order_by: Doubles, constraints: Constraints, seed: int) -> Linked:
    """Link tracks that are sorted by `order_by`, which is their times with unknown ones made up."""
    random, count = np.random.default_rng(seed), len(tracks)
    seen, camera = np.unique(tracks.camera, return_inverse=True)
    axes = road_axes(camera, tracks.direction, len(seen))
    embedding = tracks.embedding.astype(np.float32, copy=False)
    normaliser = Normaliser.fit(embedding, camera, order_by)
    if (least := constraints.min_similarity) is None:
        scores = pair_scores(normaliser(embedding, camera, order_by, are_members=True))
        level_cameras(scores, tracks.camera)
    else:
        scores = pair_scores(Normalised(embedding, np.ones(count, np.float32)), least)
    lane, lanes = lanes_of(camera, tracks.direction, axes), int(lane_table(axes).max()) + 1
    folds = 10 if count < 3000 else 4
    affinity = np.zeros((folds, lanes, lanes), np.float32)
    nothing = Observed(lane, order_by, np.empty((0, count), int), np.empty((0, count), np.float32))
    time_tells = _time_tells(scores, camera, lane, order_by, random)
    scene = Scene(
        lane,
        order_by,
        arrival_rates(lane, order_by, lane, order_by),
        Appearance(scores, tracks.vehicle_class, lane, affinity, PRIOR_WEIGHTS, least is not None),
        fit_transit(nothing, lanes, folds),
        make_rules(constraints, tracks.camera, tracks.start, tracks.end, len(tracks.camera_names)),
        TRIP_GAP_SECONDS if time_tells else np.inf,
    )
    learner = _Learner(scene, None if time_tells else LooksAlone.of(scores, camera, lane), random)
    samples, successors = learner.run()
    period = Period(
        [tracks.camera_names[code] if code >= 0 else "" for code in seen],
        axes,
        normaliser,
        learner.weights_for_search(),
        learner.scene.appearance.affinity.mean(0, keepdims=True),
        learner.observed,
        is_dated=not np.isnan(tracks.start).all(),
        time_tells=time_tells,
        is_capped=learner.scene.appearance.is_capped,
    )
    vehicle = consensus(samples, successors, scene.rules, order_by)
    chains = len(samples) // SAMPLES
    kept = np.arange(SAMPLES) * chains + np.arange(SAMPLES) % chains
    return Linked(vehicle, with_doubt(learner.scene, successors[kept], random), period)


class _Learner:
    """Draws journeys under the models, and fits the models to the journeys, in turn."""

    def __init__(self, scene: Scene, looks: LooksAlone | None, random: np.random.Generator) -> None:
        self.scene, self._looks, self._random = scene, looks, random
        count, self._rate = len(scene.lane), scene.rate
        # One chain stays near its first guesses, so a window that can afford several gets them.
        effort = _EFFORT // count if count > _FEW_TRACKS else 0
        self._chains = [Chain.of_singles(count) for _ in range(np.clip(effort, 1, _MOST_CHAINS))]
        self._is_large = count > _EFFORT
        self._recent: deque[tuple[Ints, Floats]] = deque(maxlen=max(_REMEMBERED, len(self._chains)))

    @property
    def observed(self) -> Observed:
        following, is_timed = map(np.stack, zip(*self._recent, strict=True))
        return Observed(self.scene.lane, self.scene.start, following, is_timed)

    def run(self) -> tuple[Ints, Ints]:
        """Return, for each sample, each track's label and its successor."""
        samples = []
        next_in_lane, look_alikes = _next_in_lane(self.scene), find_look_alikes(self.scene)
        for round in range(_ROUNDS + SAMPLES):
            if round % _ROUNDS_A_SEARCH == 0 and (round <= _ROUNDS or not self._is_large):
                found = [find_candidates(self.scene, chain) for chain in self._chains]
            for chain, candidates in zip(self._chains, found, strict=True):
                visits = self._visits(round)
                dice = self._random.random((len(visits), DICE))
                proposals = Proposals(candidates, look_alikes, next_in_lane)
                sweep(self.scene, chain, proposals, visits, dice)
                if round in _ROUNDS_OF_DISCOVERY:
                    discover_links(self.scene, chain)
            if round < _ROUNDS:
                self._fit()
            else:
                samples += [(chain.first.copy(), chain.following.copy()) for chain in self._chains]
        labels, successors = map(np.stack, zip(*samples, strict=True))
        return labels, successors

    def weights_for_search(self) -> Doubles:
        """Fit the appearance model for a query whose camera is known, and for one whose is not.

        A stranger may be a twin, so other trips count as strangers even where they were linked.
        """
        chain, model = self._chains[-1], self.scene.appearance
        previous = np.where(is_return(self.scene, chain.previous), -1, chain.previous)
        trips = chain._replace(previous=previous, first=first_of(previous))
        models = model, model._replace(affinity=0 * model.affinity)
        return np.stack([self._calibrate(each, trips, steps=5).weights for each in models])

    def _visits(self, round: int) -> Ints:
        """Choose a round's tracks. A large window learns from so many that a share will do."""
        count = len(self.scene.lane)
        if not self._is_large:
            return np.tile(np.arange(count), 2 if count > _FEW_TRACKS else 1)
        share = (
            1.0 if round < _FULL_ROUNDS else _SHARE_LEARNING if round < _ROUNDS else _SHARE_SAMPLING
        )
        return np.flatnonzero(self._random.random(count) < share)

    def _fit(self) -> None:
        """Fit the transit model to all the chains, and the appearance model to the last."""
        scene, chain = self.scene, self._chains[-1]
        for each in self._chains:
            is_timed = timed_shares(scene.transit, scene.lane, scene.start, each.previous)
            is_timed *= support_of_looks(scene.appearance, each.following)
            self._recent.append((each.following.copy(), is_timed))
        model = scene.appearance._replace(affinity=fit_affinity(scene.appearance, chain.previous))
        transit = fit_transit(self.observed, len(scene.transit.birth), len(model.affinity))
        if self._looks is None:
            is_first = np.mean([each.previous < 0 for each in self._chains], axis=0)
            rate = self._rate * birth_factors(is_first, transit.birth[scene.lane])
        else:
            rate, transit = self._rate, with_partners(transit, self._looks.partners)
        self.scene = scene._replace(
            rate=rate, transit=transit, appearance=self._calibrate(model, chain, steps=2)
        )

    def _calibrate(self, model: Appearance, chain: Chain, steps: int) -> Appearance:
        is_timed = self._recent[-1][1]
        return fit_appearance(model, chain, is_timed, self._looks, self._random, steps)


def _time_tells(
    scores: Scores, camera: Ints, lane: Ints, start: Doubles, random: np.random.Generator
) -> bool:
    """Whether look-alikes' gaps in time differ from random pairs', by Kolmogorov and Smirnov."""
    probes = random.permutation(len(camera))[:_MOST_PROBES]
    is_other = (
        camera[probes, None] != camera
        if np.ptp(camera)
        else probes[:, None] != np.arange(len(camera))
    )
    nearest = np.where(is_other, scores[probes], np.int8(-128)).argmax(1)
    others = lane_mates(lane, np.tile(nearest, 8), random, len(lane))
    gaps = np.sort(np.abs(start[nearest] - start[probes]))
    by_chance = np.sort(np.abs(start[others] - np.tile(start[probes], 8)))
    apart = np.arange(len(gaps)) / len(gaps) - np.searchsorted(by_chance, gaps) / len(by_chance)
    return bool(np.abs(apart).max() * np.sqrt(len(gaps)) > _SURELY_APART)


def _next_in_lane(scene: Scene) -> Ints:
    earlier, later = legs(scene.lane, scene.start)
    following = np.full(len(scene.lane), -1)
    following[earlier] = later
    return following
