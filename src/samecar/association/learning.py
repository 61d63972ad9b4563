"""Linking one window of tracks, while its models are learnt from the links (stochastic EM)."""

from collections import deque
from typing import NamedTuple

import numpy as np

from samecar.arrays import Doubles, Floats, Ints
from samecar.association.appearance import Appearance
from samecar.association.calibration import PRIOR_WEIGHTS, best_scores, fit_affinity, fit_appearance
from samecar.association.candidates import find_candidates
from samecar.association.chain import Chain
from samecar.association.consensus import consensus
from samecar.association.constraints import Constraints
from samecar.association.discovery import discover_links
from samecar.association.lanes import arrival_rates, lane_mates, lane_table, lanes_of, road_axes
from samecar.association.likelihood import TRIP_GAP_SECONDS, Scene
from samecar.association.normalisation import Normalised, Normaliser, Scores, pair_scores
from samecar.association.period import Period
from samecar.association.rules import make_rules
from samecar.association.sampling import sweep
from samecar.association.transit import Observed, fit_transit, timed_shares
from samecar.data.tracks import Tracks

SAMPLES = 20

_ROUNDS, _ROUNDS_REMEMBERED, _ROUNDS_A_SEARCH = 24, 3, 4
# Each comes just before a search for candidates, and leaves rounds to unlearn a false link.
_ROUNDS_OF_DISCOVERY = (3, 7, 11, 15)
_EFFORT, _MOST_CHAINS, _FEW_TRACKS = 8000, 4, 20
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
    # One chain stays near its first guesses, so a window that can afford several gets them.
    chains = int(np.clip(_EFFORT // count, 1, _MOST_CHAINS)) if count > _FEW_TRACKS else 1
    best = None if time_tells else best_scores(scores, lane)
    learners = [_Learner(scene, best, random) for _ in range(chains)]
    drawn = [learner.run(sweeps=2 if _FEW_TRACKS < count < _EFFORT else 1) for learner in learners]
    samples, successors = (np.concatenate(each) for each in zip(*drawn, strict=True))
    learner = learners[0]
    period = Period(
        [tracks.camera_names[code] if code >= 0 else "" for code in seen],
        axes,
        normaliser,
        np.stack([learner.scene.appearance.weights, learner.weights_without_lanes()]),
        learner.scene.appearance.affinity.mean(0, keepdims=True),
        learner.observed,
        is_dated=not np.isnan(tracks.start).all(),
        time_tells=time_tells,
    )
    vehicle = consensus(samples, successors, scene.rules)
    return Linked(vehicle, samples[:: len(samples) // SAMPLES], period)


class _Learner:
    """Draws journeys under the models, and fits the models to the journeys, in turn."""

    def __init__(self, scene: Scene, best: Scores | None, random: np.random.Generator) -> None:
        self.scene, self._best, self._random = scene, best, random
        self._chain = Chain.of_singles(len(scene.lane))
        self._recent: deque[tuple[Ints, Floats]] = deque(maxlen=_ROUNDS_REMEMBERED)

    @property
    def observed(self) -> Observed:
        following, is_timed = map(np.stack, zip(*self._recent, strict=True))
        return Observed(self.scene.lane, self.scene.start, following, is_timed)

    def run(self, sweeps: int) -> tuple[Ints, Ints]:
        """Return, for each sample, each track's label and its successor."""
        chain, count, samples = self._chain, len(self.scene.lane), []
        next_in_lane = _next_in_lane(self.scene.lane)
        for round in range(_ROUNDS + SAMPLES):
            if round % _ROUNDS_A_SEARCH == 0 and (round <= _ROUNDS or sweeps > 1):
                candidates = find_candidates(self.scene, chain.previous, chain.following)
            dice = self._random.random((sweeps, count, 4))
            sweep(self.scene, chain, candidates, next_in_lane, dice)
            if round >= _ROUNDS:
                samples.append((chain.first.copy(), chain.following.copy()))
                continue
            if round in _ROUNDS_OF_DISCOVERY:
                discover_links(self.scene, chain)
            self._fit()
        labels, successors = map(np.stack, zip(*samples, strict=True))
        return labels, successors

    def weights_without_lanes(self) -> Doubles:
        """Fit the appearance model again, for a query whose camera is not known."""
        model = self.scene.appearance
        return self._calibrate(model._replace(affinity=0 * model.affinity), steps=4).weights

    def _fit(self) -> None:
        scene, chain = self.scene, self._chain
        is_timed = timed_shares(scene.transit, scene.lane, scene.start, chain.previous)
        self._recent.append((chain.following.copy(), is_timed))
        affinity = fit_affinity(scene.appearance, chain.previous)
        self.scene = scene._replace(
            transit=fit_transit(self.observed, len(scene.transit.birth), len(affinity)),
            appearance=self._calibrate(scene.appearance._replace(affinity=affinity), steps=2),
        )

    def _calibrate(self, model: Appearance, steps: int) -> Appearance:
        chain = self._chain
        return fit_appearance(model, chain.previous, chain.first, self._best, self._random, steps)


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
    others = lane_mates(lane, np.tile(nearest, 8), random)
    gaps = np.sort(np.abs(start[nearest] - start[probes]))
    by_chance = np.sort(np.abs(start[others] - np.tile(start[probes], 8)))
    apart = np.arange(len(gaps)) / len(gaps) - np.searchsorted(by_chance, gaps) / len(by_chance)
    return bool(np.abs(apart).max() * np.sqrt(len(gaps)) > _SURELY_APART)


def _next_in_lane(lane: Ints) -> Ints:
    order, following = np.argsort(lane, kind="stable"), np.full(len(lane), -1)
    is_same = lane[order[1:]] == lane[order[:-1]]
    following[order[:-1][is_same]] = order[1:][is_same]
    return following
