"""Small made-up traffic whose truth is known."""

import numpy as np

from samecar.arrays import unit_rows
from samecar.association import legs
from samecar.data.tracks import Tracks

EPOCH = 1.75e9


def road(vehicles=60, gaps=(30,), spread=0.1, noise=0.5, kinds=None, seconds=1800, seed=0, **more):
    """Vehicles that pass each camera in turn. With `kinds`, there are only so many looks."""
    random, cameras = np.random.default_rng(seed), len(gaps) + 1
    looks = random.normal(size=(kinds or vehicles, 64))
    vehicle, camera = np.divmod(np.arange(vehicles * cameras), cameras)
    steps = np.array([0, *gaps]) * random.lognormal(0, spread, (vehicles, cameras))
    if more.get("both_ways"):
        steps[::2] *= -1
    start = EPOCH + random.uniform(0, seconds, (vehicles, 1)) + steps.cumsum(1)
    embedding = looks[vehicle % len(looks)] + noise * random.normal(size=(len(vehicle), 64))
    return Tracks.create(unit_rows(embedding.astype(np.float32)), camera, start.ravel()), vehicle


def joined(*tables):
    """Put tables of tracks, each with its truth, end to end."""
    columns = [
        np.concatenate([getattr(tracks, name) for tracks, _ in tables])
        for name in ("embedding", "camera", "start")
    ]
    truths = [truth + 10**6 * number for number, (_, truth) in enumerate(tables)]
    return Tracks.create(*columns), np.concatenate(truths)


def right_and_found(found, truth, start):
    ours, theirs = (set(zip(*legs(labels, start), strict=True)) for labels in (found, truth))
    right = sum(truth[one] == truth[other] for one, other in ours)
    return right / max(1, len(ours)), len(ours & theirs) / len(theirs)


def same_partition(one, other):
    return np.array_equal(one[:, None] == one, other[:, None] == other)
