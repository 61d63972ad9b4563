from dataclasses import replace

import numpy as np
import pytest

from samecar.report.traffic.wording import warnings
from samecar.synthetic import simulate_traffic
from samecar.traffic import estimate_traffic
from samecar.traffic.quantiles import Quantiles
from samecar.traffic.ranges import round_to_total
from tests.traffic.support import seen, truly_linked


def road(random, chances, linked_above=0.5):
    """Vehicles pass a and then b. Each pair of tracks is one vehicle with its own chance."""
    count = len(chances)
    linked = seen(*(f"a {20 * n} b {20 * n + 10}" for n in range(count)))

    def labels(is_joined):
        return np.c_[np.arange(count), np.arange(count) + count * ~is_joined].ravel()

    samples = np.array([labels(random.random(count) < chances) for _ in range(20)])
    return replace(linked, vehicle=labels(chances > linked_above), samples=samples)


def link(linked):
    return estimate_traffic(linked).tables["links"].records()[0]


def test_ranges_hold_the_truth_where_the_linked_legs_fall_far_short():
    random, held = np.random.default_rng(0), 0
    for _ in range(20):
        chances = random.choice([0.35, 0.99], 200)
        true, found = (random.random(200) < chances).sum(), link(road(random, chances))
        assert found["matched"] < 0.85 * true
        assert found["count"] == pytest.approx(true, rel=0.13)
        held += found["count_low"] <= true <= found["count_high"]
        assert found["count_low"] > 0.7 * true
    assert held >= 18


def test_judged_legs_narrow_the_range_or_move_it():
    linked = road(np.random.default_rng(0), np.full(2000, 0.95))
    alone = link(linked)
    agreeing = link(replace(linked, audit=[(0.95, n % 20 > 0) for n in range(200)]))
    assert agreeing["count"] == pytest.approx(alone["count"], abs=2)
    assert agreeing["count"] - agreeing["count_low"] < 0.6 * (alone["count"] - alone["count_low"])
    worse = estimate_traffic(replace(linked, audit=[(0.95, n % 5 > 1) for n in range(100)]))
    assert worse.legs_right == pytest.approx(62, abs=3)
    # 1,200 are left if the wrong legs are false, and 1,900 if they are only swapped.
    legs = worse.totals["legs"]
    assert 1000 < legs["count_low"] < 1200 < legs["count"] < 1650 < 1900 < legs["count_high"]
    assert worse.judged == (100, 60)


def test_ranges_reach_legs_that_every_sample_overlooks():
    linked = truly_linked(simulate_traffic(vehicles=1500, cameras=6, minutes=300))
    sound = estimate_traffic(linked).totals["legs"]
    assert sound["count_high"] < 1.1 * sound["count"]
    rows = np.arange(len(linked.vehicle))
    broken = np.where(linked.vehicle % 3 > 0, linked.vehicle, 10**6 + rows)
    found = estimate_traffic(replace(linked, vehicle=broken, samples=broken[None]))
    assert found.totals["legs"]["count"] < 0.7 * sound["count"]
    assert found.totals["legs"]["count_high"] == pytest.approx(sound["count"], rel=0.1)
    assert "may have missed many legs" in warnings(found)[0]


def test_no_range_exceeds_what_a_camera_saw():
    assert link(seen("a 0 b 10", "a 5 b 15", "a 9"))["count_high"] == 2
    doubtful = estimate_traffic(road(np.random.default_rng(0), np.tile([0.45, 0.99], 15)))
    assert doubtful.totals["legs"]["count_high"] == doubtful.totals["trips"]["count_low"] == 30


def test_rounding_keeps_the_total():
    values = np.r_[np.full(10, 0.3), 7.9, 2.1]
    assert round_to_total(values).sum() == 13
    assert abs(round_to_total(values) - values).max() < 1


@pytest.mark.parametrize("share", [0, 0.25, 0.5, 0.85, 1])
def test_quantiles_are_numpys(share):
    random = np.random.default_rng(0)
    values, groups = random.normal(size=200), random.choice([0, 1, 3], 200)
    weights = np.array([1, 0.2, 1, 3])[groups]
    expected = [np.quantile(values[groups == n], share, method="hazen") for n in (0, 1, 3)]
    expected.insert(2, np.nan)
    assert Quantiles(values, weights, groups, 4)(share) == pytest.approx(expected, nan_ok=True)


def test_figures_are_cautious_where_time_tells_nothing():
    linked = road(np.random.default_rng(0), np.resize([0.99, 0.99, 0.2, 0, 0, 0], 600))
    timed, by_looks = (estimate_traffic(replace(linked, time_tells=each)) for each in (True, False))
    assert by_looks.legs_found < timed.legs_found - 10
    assert by_looks.totals["legs"]["count"] == timed.totals["legs"]["count"]
    assert by_looks.totals["legs"]["count_high"] > timed.totals["legs"]["count_high"] + 30
    assert by_looks.tables["links"].records()[0]["count_high"] == 600
