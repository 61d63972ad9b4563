from dataclasses import replace

import numpy as np
import pytest

from samecar.association import Constraints, legs, link_tracks, linking
from samecar.data.tracks import Tracks
from samecar.errors import InputError
from samecar.synthetic import simulate_tracks, simulate_traffic
from tests.association.scenes import EPOCH, joined, right_and_found, road, same_partition

DAY = 86_400


def test_time_tells_look_alikes_apart():
    tracks, _ = road(kinds=20, gaps=(30, 50))
    journeys = link_tracks(tracks)
    # A look-alike's trip may be taken for a return, but no trip may be mixed with another.
    first, second = legs(journeys.vehicle, tracks.start)
    assert np.mean(second[first % 3 < 2] == first[first % 3 < 2] + 1) > 0.9
    times = {(t.origin, t.destination): t.median_seconds for t in journeys.site.transits()[:2]}
    assert times == pytest.approx({("0", "1"): 30, ("1", "2"): 50}, rel=0.1)


def test_a_town_is_linked_and_its_own_estimates_are_near_the_truth():
    passages = simulate_traffic(vehicles=150, cameras=8, minutes=30, seed=5)
    tracks = simulate_tracks(passages, seed=5)
    journeys = link_tracks(tracks)
    right, found = right_and_found(journeys.vehicle, passages.vehicle, tracks.start)
    assert min(right, found) > 0.85
    own = journeys.legs_right, journeys.legs_found
    assert own == pytest.approx((100 * right, 100 * found), abs=10)


@pytest.mark.parametrize("times", ["none", "random", "half"])
def test_looks_decide_where_time_tells_nothing(times):
    tracks, truth = road()
    random = np.random.default_rng(1).permutation(tracks.start)
    start = {
        "none": np.nan * random,
        "random": random,
        "half": np.where(tracks.camera, np.nan, random),
    }[times]
    journeys = link_tracks(replace(tracks, start=start, end=start))
    assert not journeys.site.time_tells
    assert min(right_and_found(journeys.vehicle, truth, random)) > 0.95


def test_strangers_stay_apart():
    tracks, _ = road(vehicles=100, noise=30)
    assert link_tracks(tracks).vehicle.max() > 0.9 * len(tracks)


def test_evenly_spaced_arrivals_are_not_one_vehicle():
    tracks, truth = road(vehicles=30, noise=0.2)
    start = EPOCH + 20 * truth + tracks.camera * np.random.default_rng(0).uniform(40, 80, 60)
    assert same_partition(link_tracks(replace(tracks, start=start, end=start)).vehicle, truth)


def test_stays_of_hours_are_paired_by_roles_alone():
    tracks, truth = road(gaps=(3600,), spread=1.2, seconds=8 * 3600)
    journeys = link_tracks(tracks, Constraints(roles={0: "entry", 1: "exit"}))
    assert min(right_and_found(journeys.vehicle, truth, tracks.start)) > 0.95


def test_older_weeks_do_not_change_today():
    today = road(kinds=6)
    old, truth = road(vehicles=200, noise=30, seconds=DAY, seed=1)
    both, _ = joined(today, (replace(old, start=old.start - 14 * DAY), truth))
    assert same_partition(link_tracks(both).vehicle[:120], link_tracks(today[0]).vehicle)


def test_the_order_of_the_rows_changes_nothing():
    tracks, _ = road(kinds=6)
    order = np.random.default_rng(0).permutation(len(tracks))
    assert np.array_equal(
        link_tracks(tracks.take(order)).vehicle, link_tracks(tracks).vehicle[order]
    )


def test_journeys_go_on_across_windows(monkeypatch):
    monkeypatch.setattr(linking, "_MOST_TRACKS", 60)
    tracks, truth = road(gaps=(100, 100), noise=0.3)
    journeys = link_tracks(tracks)
    assert len(journeys.site.periods) == 3
    assert same_partition(journeys.vehicle, truth)
    assert np.mean([right_and_found(each, truth, tracks.start) for each in journeys.samples]) > 0.97


def test_verdicts_outrank_looks_and_time_however_far_apart():
    later, truth = road(vehicles=10, seed=1)
    tracks, _ = joined(road(vehicles=10), (replace(later, start=later.start + 30 * DAY), truth))
    known = Constraints(same=[(2, 5), (6, 21)], different=[(0, 1)])
    vehicle = link_tracks(tracks, known).vehicle
    assert vehicle[0] != vehicle[1]
    assert vehicle[2] == vehicle[5]
    assert vehicle[6] == vehicle[21]


def twins(gap, **constraints):
    """Whether two tracks that look the same, on cameras 0 and 1, are linked."""
    tracks = Tracks.create(
        np.eye(8, dtype=np.float32)[[0, 0]], np.arange(2), EPOCH + np.array([0, gap])
    )
    return not link_tracks(tracks, Constraints(min_similarity=0.5, **constraints)).vehicle.any()


@pytest.mark.parametrize(
    ("gap", "seconds", "is_linked"),
    [(20, (10, 30), True), (40, (10, 30), False), (-20, (10, 30), False), (-20, (-40, 30), True)],
)
def test_every_leg_is_a_route(gap, seconds, is_linked):
    assert twins(gap, routes={(0, 1): [seconds]}) == is_linked


def test_no_vehicle_enters_twice():
    assert twins(600, roles={0: "entry", 1: "exit"})
    assert not twins(600, roles={0: "entry", 1: "entry"})


def test_tracks_on_one_camera_at_once_are_two_vehicles():
    start = EPOCH + np.array([0.0, 3, 20])
    tracks = Tracks.create(
        np.eye(8, dtype=np.float32)[[0, 0, 0]], np.zeros(3, int), start, start + 5
    )
    vehicle = link_tracks(tracks, Constraints(min_similarity=0.5)).vehicle
    assert vehicle[0] != vehicle[1]
    assert vehicle[2] in vehicle[:2]


@pytest.mark.parametrize("count", [0, 1, 2, 3])
@pytest.mark.parametrize("is_bare", [False, True])
def test_the_smallest_tables_are_linked(count, is_bare):
    tracks = road(noise=30)[0].take(np.arange(count))
    journeys = link_tracks(Tracks.create(tracks.embedding) if is_bare else tracks)
    assert sorted(journeys.vehicle) == list(range(count))


def test_too_many_tracks_with_no_time_are_refused():
    with pytest.raises(InputError, match="no time"):
        link_tracks(Tracks.create(np.ones((linking.MAX_UNDATED + 1, 2), np.float32)))


def test_legs_found_is_not_overstated_where_time_tells_nothing():
    passages = simulate_traffic(vehicles=100, cameras=8, minutes=30, seed=7)
    start = EPOCH + np.random.default_rng(0).uniform(0, 500, len(passages))
    tracks = replace(simulate_tracks(passages, quality=0.6, seed=7), start=start, end=start)
    journeys = link_tracks(tracks)
    found = 100 * right_and_found(journeys.vehicle, passages.vehicle, start)[1]
    assert 0 < journeys.legs_found < found + 10 < 70


def test_faint_matches_are_linked_where_one_camera_shows_that_strangers_score_lower():
    tracks, truth = road(vehicles=100, noise=1.1)
    vehicle = link_tracks(Tracks.create(tracks.embedding, tracks.camera)).vehicle
    right, found = right_and_found(vehicle, truth, tracks.start)
    assert right > 0.8
    assert found > 0.5


def test_hours_of_vehicles_seen_once_do_not_break_later_journeys():
    today, truth = road(gaps=(30, 50), spread=0.3, noise=1.3, seconds=900, vehicles=100)
    old, _ = road(vehicles=400, gaps=(30, 50), noise=30, seconds=DAY / 2, seed=1)
    start = EPOCH - np.random.default_rng(0).uniform(600, DAY / 2, len(old))
    both, _ = joined((today, truth), (replace(old, start=start), np.arange(len(old))))
    assert min(right_and_found(link_tracks(both).vehicle[: len(today)], truth, today.start)) > 0.92
