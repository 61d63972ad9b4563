from dataclasses import replace

import numpy as np
import pytest

from samecar.arrays import unit_rows
from samecar.association import Constraints, link_tracks
from samecar.association.repeats import merge_repeats
from samecar.data.tracks import Tracks
from tests.association.scenes import EPOCH, joined, right_and_found, road, same_partition

FRAMES = 300
TIMES = {
    "video": np.arange(FRAMES) / 5,
    "whole seconds": np.arange(FRAMES) // 5,
    "snapshots": 60.0 * np.arange(FRAMES),
    "on motion": np.random.default_rng(0).uniform(0, 1800, FRAMES),
    "none": np.full(FRAMES, np.nan),
}


def copies(seconds, camera=0, look=0, noise=0.1):
    """Near copies of one picture, with their truth."""
    random, count = np.random.default_rng([look, 9]), len(seconds)
    embedding = random.normal(size=64) + noise * random.normal(size=(count, 64))
    cameras = np.broadcast_to(camera, count)
    tracks = Tracks.create(unit_rows(embedding.astype(np.float32)), cameras, EPOCH + seconds)
    return tracks, np.zeros(count, int)


def unadapted(tracks, camera_look=0.0):
    """Put every cosine over 0.95, by adding one long vector and a shorter one for each camera."""
    looks = 1 + camera_look * np.eye(64, dtype=np.float32)[tracks.camera]
    return replace(tracks, embedding=unit_rows(tracks.embedding + looks))


def places(tracks, **constraints):
    return merge_repeats(tracks, Constraints(**constraints))[2]


@pytest.mark.parametrize("times", ["video", "none"])
def test_a_parked_car_is_one_vehicle_and_the_traffic_is_unharmed(times):
    tracks, truth = joined(road(), copies(TIMES[times]))
    journeys = link_tracks(tracks)
    assert np.array_equal(journeys.vehicle == journeys.vehicle[-1], truth == truth[-1])
    assert np.ptp(journeys.samples[:, 120:], axis=1).max() == 0
    assert np.array_equal(journeys.start, tracks.start, equal_nan=True)
    assert min(right_and_found(journeys.vehicle[:120], truth[:120], tracks.start[:120])) > 0.95


@pytest.mark.parametrize("times", TIMES)
@pytest.mark.parametrize("model", [lambda tracks: tracks, unadapted])
def test_just_the_frames_are_merged_however_high_the_cosines(times, model):
    tracks, _ = joined(road(), copies(TIMES[times]))
    assert same_partition(places(model(tracks)), np.arange(len(tracks)).clip(max=120))


@pytest.mark.parametrize("camera", [0, -1])
@pytest.mark.parametrize("noise", [0, 0.1])
def test_a_parked_car_may_be_all_that_there_is(camera, noise):
    assert not link_tracks(copies(TIMES["none"], camera, noise=noise)[0]).vehicle.any()


def test_two_cars_side_by_side_are_two_tracks_that_span_their_frames():
    tracks, truth = joined(copies(TIMES["video"]), copies(TIMES["video"], look=1))
    merged, _, found = merge_repeats(tracks, Constraints())
    assert same_partition(found, truth)
    assert merged.crop_count.tolist() == [FRAMES] * 2
    assert merged.end - merged.start == pytest.approx([59.8] * 2)


def test_a_strong_camera_look_is_no_parked_car():
    tracks = unadapted(road()[0], camera_look=3)
    assert len(set(places(Tracks.create(tracks.embedding, tracks.camera)))) == len(tracks)


def test_identical_vehicles_stay_apart_where_time_shows_that_they_pass():
    passing, timetable = np.random.default_rng(0).uniform(0, 3600, 100), 60.0 * np.arange(100)
    at_random = joined(road(), copies(passing), copies(passing + 30, 1, look=1))[0]
    on_two_cameras = joined(road(), copies(np.r_[timetable, timetable + 30], np.arange(200) // 100))
    for tracks in (at_random, on_two_cameras[0]):
        assert len(set(places(tracks))) == len(tracks)
    passage, frame = np.divmod(np.arange(100), 10)
    assert same_partition(
        places(joined(road(), copies(30 * passage + frame / 5))[0])[120:], passage
    )


def test_tracks_of_several_crops_are_left_alone():
    tracks, _ = copies(TIMES["video"])
    assert len(set(places(replace(tracks, crop_count=2 * tracks.crop_count)))) == FRAMES


def test_verdicts_cut_a_run_and_add_to_it():
    tracks, _ = joined(copies(TIMES["video"]), copies(np.array([1.1]), look=1), road())
    known = Constraints(same=[(3, FRAMES)], different=[(99, 100), (105, 98)])
    vehicle = link_tracks(tracks, known).vehicle
    assert same_partition(vehicle[: FRAMES + 1], np.repeat([0, 1, 0], [100, 200, 1]))
