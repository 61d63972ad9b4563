import numpy as np

from samecar.synthetic import simulate_traffic
from samecar.traffic import estimate_traffic
from tests.traffic.support import by_pair, seen, truly_linked

ROLES = {"in": "entry", "out": "exit"}


def test_each_kind_of_stay():
    journeys = "in 0 aisle 20 out 7200 in 9000", "out 10", "in 30 in 1000 out 1060", "aisle 40"
    tables = estimate_traffic(seen(*journeys, roles=ROLES), interval=3600).tables
    assert [(row[0], row[5], row[6]) for row in tables["stays"].rows()] == [
        (0, 7200, "left"),
        (1, None, "entry not seen"),
        (2, None, "exit not seen"),
        (2, 60, "left"),
        (0, None, "inside"),
    ]
    assert tables["stays"]["probability"].tolist() == [1] * 5
    assert [row[:3] for row in tables["inside"].rows()] == [(0, "in", "2026-05-04T10:30:00Z")]
    assert [row[1:4] for row in tables["occupancy"].rows()] == [(3, 2, 1), (1, 1, 1)]
    assert tables["stay_lengths"]["count"].tolist() == [1, 0, 0, 0, 0, 1, 0, 0]
    assert by_pair(tables["through"]) == {("in", "out"): 1}


def test_a_stays_probability_is_its_share_of_the_samples():
    samples = np.array([[0, 0, 1]] * 3 + [[0, 1, 1]])
    stays = estimate_traffic(seen("in 0 out 50", "in 5", roles=ROLES, samples=samples)).tables
    assert [row[6:8] for row in stays["stays"].rows()] == [("left", 0.75), ("inside", 0.75)]


def test_exits_with_no_entry_widen_the_range_of_those_inside():
    unlinked = [f"in {n}" for n in range(10)] + [f"out {100 + n}" for n in range(8)]
    (row,) = estimate_traffic(seen(*unlinked, roles=ROLES)).tables["occupancy"].records()
    assert (row["inside_low"], row["inside"], row["inside_high"]) == (2, 10, 10)


def test_missed_exits_do_not_pile_up_over_the_days():
    day = 86_400
    missed = [f"in {n * day}" for n in range(5)]
    seen_out = [f"in {n * day + 60} out {n * day + 4000}" for n in range(5)]
    tables = estimate_traffic(seen(*missed, *seen_out, roles=ROLES), interval=3600).tables
    assert tables["occupancy"]["inside"].tolist() == [2, 1] * 5
    assert tables["inside"]["vehicle"].tolist() == [4]
    assert by_pair(tables["links"], "median_seconds") == {("in", "out"): 3940}


def test_the_towns_car_park():
    passages = simulate_traffic(vehicles=900, cameras=4, minutes=300, car_park=0.5, missed=0)
    tables = estimate_traffic(truly_linked(passages)).tables
    came, went = (set(passages.vehicle[passages.camera == camera]) for camera in passages.roles)
    assert set(tables["inside"]["vehicle"]) == came - went
    assert tables["occupancy"]["inside"][-1] == len(came - went) > 20
    assert by_pair(tables["links"])["entry", "exit"] == len(went)
    assert by_pair(tables["through"], "p85_high")["entry", "exit"] < 600
