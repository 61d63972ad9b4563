from dataclasses import replace

import numpy as np
import pytest

from samecar.data.read import read
from samecar.data.stretches import whole_stretches
from samecar.methods.settings import Settings
from samecar.workflows.datasets import Decoder

HOUR, DAY = 3600, 24 * 3600


def stretches_of(times, chosen):
    """Return the first and last time of each unbroken run of chosen rows."""
    order = np.argsort(times)
    edges = np.flatnonzero(np.diff(np.r_[0, chosen[order], 0])).reshape(-1, 2)
    return times[order][edges - [0, 1]]


@pytest.mark.parametrize("seed", range(5))
def test_a_week_gives_long_stretches_at_different_times_of_day(seed):
    times = 1.7e9 + np.random.default_rng(seed).uniform(0, 7 * DAY, 300_000)
    chosen = whole_stretches(times, 6000)
    found = stretches_of(times, chosen)
    assert chosen.sum() == 6000
    assert np.diff(found).min() > 20 * 60
    assert np.diff(np.sort(found[:, 0] % DAY)).min() > 2 * HOUR
    assert len(found) == 6


def test_dense_traffic_gives_one_stretch():
    times = np.random.default_rng(0).uniform(0, HOUR, 50_000)
    assert len(stretches_of(times, whole_stretches(times, 6000))) == 1


@pytest.mark.parametrize("most", [1, 7, 400, 999, 2000])
def test_the_order_of_rows_has_no_effect_and_stretches_never_overlap(most):
    random = np.random.default_rng(most)
    times, order = random.uniform(0, 2 * DAY, 1000), random.permutation(1000)
    chosen = whole_stretches(times, most)
    assert (whole_stretches(times[order], most) == chosen[order]).all()
    assert min(most, 1000) - 6 < chosen.sum() <= most


@pytest.mark.parametrize(("seconds_apart", "expected"), [(60.0, 45), (0.0, 198), (None, 198)])
def test_only_crops_with_useful_times_are_sampled(target_town, tmp_path, seconds_apart, expected):
    crops = read(target_town)
    if seconds_apart is not None:
        crops = replace(crops, time=seconds_apart * crops.vehicle_codes())
    settings = Settings(most_timed_images=45, network={"size": 32})
    sample = Decoder(tmp_path).target(crops, settings)
    assert len(sample) == expected
    assert np.bincount(sample.vehicles).max() == 9
    assert len(np.unique(sample.vehicles)) <= expected // 9 + 1
