from dataclasses import replace

import numpy as np
import pytest

from samecar import association
from samecar.arrays import unit_rows
from samecar.errors import InputError
from samecar.gallery import Gallery, Link, linking
from tests.gallery.support import NOON, Blocks, journeys, passes, photo, store, traffic


@pytest.fixture
def linked(monkeypatch):
    """The number of tracks in each call to association."""
    sizes, link_tracks = [], association.link_tracks

    def counted(tracks, constraints):
        sizes.append(len(tracks))
        return link_tracks(tracks, constraints)

    monkeypatch.setattr(association, "link_tracks", counted)
    return sizes


@pytest.fixture
def routes(tmp_path):
    def write(*lines):
        (path := tmp_path / "routes.csv").write_text(
            "\n".join(["from,to,min_seconds,max_seconds", *lines])
        )
        return path

    return write


def legs_of(vehicle, start):
    return set(zip(*(rows.tolist() for rows in association.legs(vehicle, start)), strict=True))


def mates(vehicle_of, track):
    return {other for other, vehicle in vehicle_of.items() if vehicle == vehicle_of[track]}


def test_tracks_are_listed_by_vehicle_and_time(gallery):
    assert gallery.link() == []
    passes(gallery, 2, "north", 30, "x")
    passes(gallery, 1, "south", 60, "b")
    passes(gallery, 1, "north", 0, "a")
    alone, first, second = gallery.link()
    assert (first.vehicle, first.track, second.vehicle, second.start) == (2, "a", 2, NOON + 60)
    assert first.similarity == pytest.approx(second.similarity, abs=2e-3)
    assert 0.95 < first.similarity < 1
    assert alone == Link(1, "north", None, "x", NOON + 30, NOON + 34, None)
    assert journeys(gallery.link(min_similarity=0.9999)) == ["a", "b", "x"]
    assert journeys(gallery.link(after=NOON + 30, before=NOON + 60)) == ["x"]


def test_twins_seen_at_once_are_not_joined_even_through_a_third_track(gallery):
    passes(gallery, 1, "north", 0, "a")
    passes(gallery, 1, "north", 3, "b")
    passes(gallery, 1, "south", 60, "c")
    assert journeys(gallery.link()) in (["ac", "b"], ["a", "bc"])


def test_routes_rule_out_other_ways_and_other_times(gallery, routes):
    passes(gallery, 1, "north", 0, "a")
    passes(gallery, 1, "bridge", 34, "b")
    passes(gallery, 1, "south", 100, "c")
    assert journeys(gallery.link(routes("north,bridge,30,30", "bridge,south,,"))) == ["abc"]
    assert journeys(gallery.link(routes("north,bridge,31,99", "bridge,south,0,62"))) == ["a", "bc"]
    assert journeys(gallery.link(routes("bridge,north,0,999"))) == ["a", "b", "c"]
    assert journeys(gallery.link(routes("north,south,0,9", "north,south,90,99"))) == ["ac", "b"]
    assert journeys(gallery.link(routes("south,bridge,-80,30"))) == ["a", "bc"]


def test_the_last_links_routes_also_hold_for_later_tracks(gallery, routes):
    passes(gallery, 1, "north", 0, "a")
    passes(gallery, 1, "south", 60, "b")
    gallery.link(routes("north,south,0,9"))
    passes(gallery, 2, "south", 90, "c")
    assert len(set(gallery.journeys().vehicle)) == 3
    assert journeys(gallery.link()) == ["ab", "c"]


def test_a_track_with_no_time_needs_only_a_route(gallery, routes):
    passes(gallery, 1, "north", 0, "a")
    passes(gallery, 1, "south", None, "b")
    passes(gallery, 1, "depot", None, "c")
    assert journeys(gallery.link(routes("north,south,5,6"))) == ["ab", "c"]


def test_verdicts_outweigh_the_model(gallery):
    seen = [(1, "north"), (1, "south"), (2, "south"), (3, "depot")]
    a, b, c, d = (passes(gallery, *each, 60 * n, "abcd"[n]) for n, each in enumerate(seen))
    with pytest.raises(InputError, match="no confirmed or rejected"):
        gallery.calibrate()
    gallery.judge(b, a, False)
    gallery.judge(a, c, True)
    gallery.calibrate()
    assert gallery.track(a).vehicle == gallery.track(c).vehicle != gallery.track(b).vehicle
    for crop in (c, d):
        gallery.judge_image(photo(9), crop, True)
    assert journeys(gallery.link()) == ["acd", "b"]


def test_old_weeks_are_not_linked_again_and_do_not_change_today(gallery, tmp_path, linked):
    today, old = traffic(60)[:2], traffic(60, seed=1, shift=-14 * 86_400)[:2]
    store(alone := Gallery(tmp_path / "alone", Blocks()), *today)
    store(gallery, *old)
    store(gallery, *today)
    assert journeys(gallery.link(after=NOON)) == journeys(alone.link())
    gallery.link()
    assert linked == [len(today[0]), len(old[0]), len(today[0])]


def test_journeys_and_their_samples_run_on_across_stretches(gallery, monkeypatch, linked):
    monkeypatch.setattr(linking, "_MOST_TRACKS", 120)
    monkeypatch.setattr(linking, "_FEWEST_LEARNT", 160)
    monkeypatch.setattr(linking, "_LEARNT_A_CAMERA", 0)
    crops, vectors, truth = traffic(120, minutes=20)
    store(gallery, crops, vectors)
    assert len(linked) > 3
    stored = gallery.journeys()
    start, true = stored.tracks.start, {c.id: v for c, v in zip(crops, truth, strict=True)}
    true_legs = legs_of(np.array([true[id] for id in stored.crop_ids]), start)
    for labels in (stored.vehicle, stored.samples[0]):
        assert len(legs_of(labels, start) & true_legs) > 0.88 * len(true_legs)
    found = 100 * len(legs_of(stored.vehicle, start) & true_legs) / len(true_legs)
    assert stored.time_tells
    assert stored.legs_found == pytest.approx(found, abs=8)
    _, second = association.legs(stored.vehicle, start)
    assert set(np.flatnonzero(stored.probability > 0)) == set(second)


def test_vehicles_keep_their_ids_as_tracks_arrive(gallery):
    crops, vectors, _ = traffic(60)
    half = len(crops) // 2
    store(gallery, crops[:half], vectors[:half])
    before = {link.track: link.vehicle for link in gallery.link()}
    assert sorted(set(before.values())) == list(range(1, len(set(before.values())) + 1))
    store(gallery, crops[half:], vectors[half:])
    after = {link.track: link.vehicle for link in gallery.link()}
    earlier = {track: after[track] for track in before}
    unchanged = [t for t in before if mates(before, t) == mates(earlier, t)]
    assert len(unchanged) > len(before) / 2
    assert all(after[track] == before[track] for track in unchanged)


def test_a_confirmed_pair_is_joined_across_weeks(gallery):
    today, old = traffic(60)[:2], traffic(60, seed=1, shift=-14 * 86_400)[:2]
    store(gallery, today[0] + old[0], np.concatenate([today[1], old[1]]))
    pair = old[0][-1].id, today[0][0].id
    gallery.judge(*pair, True)
    gallery.relink()
    assert len({gallery.track(id).vehicle for id in pair}) == 1


def test_a_wrong_clock_is_reported_and_allowed_for(gallery):
    crops, vectors, _ = traffic(120)
    fast = crops[0].camera
    store(gallery, [replace(c, time=c.time + 3600 * (c.camera == fast)) for c in crops], vectors)
    stored = gallery.journeys()
    assert stored.clock_faults == {fast: 3600}
    assert np.sort(stored.tracks.start) == pytest.approx(sorted(c.time for c in crops), abs=1e-3)
    assert {c.name: c.clock_error for c in gallery.camera_summaries()}[fast] == 3600
    assert gallery.vehicle(gallery.track(crops[0].id).vehicle)[0].id == crops[0].id


def test_untracked_frames_of_a_parked_car_are_one_vehicle(gallery):
    crops, vectors, _ = traffic()
    frames = [
        replace(crops[0], id=f"frame{n}", track=None, time=NOON + 700 + n) for n in range(300)
    ]
    noise = 0.01 * np.random.default_rng(0).normal(size=(len(frames), vectors.shape[1]))
    store(gallery, crops + frames, np.vstack([vectors, unit_rows(vectors[0] + noise)], dtype="f4"))
    parked = [link.vehicle for link in gallery.link() if link.track.startswith("frame")]
    assert parked == parked[:1] * len(frames)
