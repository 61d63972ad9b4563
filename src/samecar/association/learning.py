"""Linking one window of tracks, while its models are learnt from the links (stochastic EM)."""

from collections import deque
from typing import NamedTuple

import numpy as np

from samecar.arrays import Doubles, Ints
from samecar.association.appearance import (
    PRIOR_WEIGHTS,
    Appearance,
    fit_appearance,
    pair_log_ratios,
)
from samecar.association.candidates import find_candidates
from samecar.association.consensus import consensus
from samecar.association.constraints import Constraints
from samecar.association.lanes import arrival_rates, lane_table, lanes_of, road_axes
from samecar.association.likelihood import Scene
from samecar.association.normalisation import Normalised, Normaliser, pair_scores
from samecar.association.period import Period
from samecar.association.rules import make_rules
from samecar.association.sampling import Chain, sweep
from samecar.association.transit import Observed, fit_transit, timed_shares
from samecar.data.tracks import Tracks

SAMPLES = 20
_ROUNDS = 16
_ROUNDS_REMEMBERED = 3


class Linked(NamedTuple):
    """A window's labels, which are the rows of each journey's first track."""

    vehicle: Ints
    samples: Ints
    period: Period


def link_window(tracks: Tracks, order_by: Doubles, constraints: Constraints, seed: int) -> Linked:
    """Link tracks that are sorted by `order_by`, which is their times with unknown ones made up."""
    random, count = np.random.default_rng(seed), len(tracks)
    cameras = len(tracks.camera_names)
    seen, camera = np.unique(tracks.camera, return_inverse=True)
    axes = road_axes(camera, tracks.direction, len(seen))
    lane, lanes = lanes_of(camera, tracks.direction, axes), int(lane_table(axes).max()) + 1
    embedding = tracks.embedding.astype(np.float32, copy=False)
    normaliser = Normaliser.fit(embedding, camera, order_by)
    if (least := constraints.min_similarity) is None:
        scores = pair_scores(normaliser(embedding, camera, order_by, are_members=True))
    else:
        scores = pair_scores(Normalised(embedding, np.ones(count, np.float32)), least)

    # Small windows can afford more of everything, and need it.
    effort, folds = int(np.clip(8000 // count, 1, 4)), 10 if count < 3000 else 4
    observed = Observed(lane, order_by, np.empty((0, count), int), np.empty((0, count), np.float32))
    scene = Scene(
        lane,
        order_by,
        arrival_rates(lane, order_by, lane, order_by),
        Appearance(scores, tracks.vehicle_class, PRIOR_WEIGHTS, least is not None),
        fit_transit(observed, lanes, folds),
        make_rules(constraints, tracks.camera, tracks.start, tracks.end, cameras),
    )
    chain, next_in_lane = Chain.of_singles(count), _next_in_lane(lane)
    recent: deque[tuple[Ints, Doubles]] = deque(maxlen=_ROUNDS_REMEMBERED)
    samples, successors = [], []
    burn_in = _ROUNDS * min(effort, 2)
    for round in range(burn_in + SAMPLES * min(effort, 3)):
        is_learning = round < burn_in or effort > 1
        if is_learning and round % 4 == 0:
            candidates = find_candidates(scene, pair_log_ratios(scene.appearance))
        sweep(scene, chain, candidates, next_in_lane, random.random((min(effort, 2), count, 4)))
        if round >= burn_in:
            samples.append(chain.first.copy())
            successors.append(chain.following.copy())
        if is_learning:
            is_timed = timed_shares(scene.transit, lane, order_by, chain.previous)
            recent.append((chain.following.copy(), is_timed))
            observed = Observed(lane, order_by, *map(np.stack, zip(*recent, strict=True)))
            scene = scene._replace(
                transit=fit_transit(observed, lanes, folds),
                appearance=fit_appearance(
                    scene.appearance, chain.previous, chain.first, lane, random
                ),
            )
    vehicle = consensus(np.stack(samples), np.stack(successors), scene.rules)
    names = [tracks.camera_names[code] if code >= 0 else "" for code in seen]
    is_dated = not np.isnan(tracks.start).all()
    period = Period(names, axes, normaliser, scene.appearance.weights, observed, is_dated)
    return Linked(vehicle, np.stack(samples[:: len(samples) // SAMPLES]), period)


def _next_in_lane(lane: Ints) -> Ints:
    order, following = np.argsort(lane, kind="stable"), np.full(len(lane), -1)
    is_same = lane[order[1:]] == lane[order[:-1]]
    following[order[:-1][is_same]] = order[1:][is_same]
    return following
