"""The sampler beside the exact posterior, which is small enough here to be written out."""

from itertools import product

import numpy as np
import pytest

from samecar.association import Constraints
from samecar.association.appearance import Appearance
from samecar.association.calibration import PRIOR_WEIGHTS
from samecar.association.chain import Chain
from samecar.association.journeys import TRIP_GAP_SECONDS
from samecar.association.likelihood import Scene, log_likelihood
from samecar.association.rules import make_rules
from samecar.association.sampling import DICE, Proposals, sweep
from samecar.association.transit import Observed, fit_transit

COUNT = 6


def small_scene(random):
    lane, start = np.arange(COUNT) % 3, np.sort(random.uniform(0, 120, COUNT))
    scores = np.triu(random.integers(0, 24, (COUNT, COUNT), np.int8), 1)
    affinity, unknown = np.zeros((1, 3, 3), np.float32), np.full(COUNT, -1)
    nothing = Observed(lane, start, np.empty((0, COUNT), int), np.empty((0, COUNT), np.float32))
    return Scene(
        lane,
        start,
        np.full(COUNT, 0.002),
        Appearance(scores + scores.T, unknown, lane, affinity, PRIOR_WEIGHTS),
        fit_transit(nothing, 3, 1),
        make_rules(Constraints(), lane, start, start, 3),
        TRIP_GAP_SECONDS,
    )


def exact_chances(scene):
    """Each pair's chance of being one vehicle, summed over every partition."""
    labellings = product(*(range(place + 1) for place in range(COUNT)))
    partitions = np.array([each for each in labellings if all(each[k] == k for k in each)])
    weights = []
    for labels in partitions:
        journeys = [np.flatnonzero(labels == label) for label in set(labels)]
        weights.append(np.exp(sum(log_likelihood(scene, each, len(each)) for each in journeys)))
    return np.average(partitions[:, :, None] == partitions[:, None], axis=0, weights=weights)


@pytest.mark.parametrize("seed", range(3))
def test_samples_follow_the_posterior(seed):
    random = np.random.default_rng(seed)
    scene, chain, together = small_scene(random), Chain.of_singles(COUNT), []
    everyone, nobody = np.tile(np.arange(COUNT), (COUNT, 1)), np.full((COUNT, 1), -1)
    proposals = Proposals(everyone, nobody, next_in_lane=np.array([3, 4, 5, -1, -1, -1]))
    visits = np.tile(np.arange(COUNT), 2)
    for _ in range(2000):
        sweep(scene, chain, proposals, visits, random.random((len(visits), DICE)))
        together.append(chain.first[:, None] == chain.first)
    exact = exact_chances(scene)
    assert ((exact > 0.2) & (exact < 0.8)).any()
    assert np.mean(together, axis=0) == pytest.approx(exact, abs=0.06)
