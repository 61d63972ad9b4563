import numpy as np
import pytest

from samecar.errors import InputError
from samecar.video.detection.boxes import UNNAMED
from samecar.video.frames import Frame
from samecar.video.tracking import Tracker
from samecar.video.tracking.motion import MotionGate
from samecar.video.tracking.sampling import FrameSampler
from samecar.video.tracking.tracklet import Row, Tracklet
from tests.video.roads import Car, frames, picture, stand_in

RED = Car("red", (0, 4), (-44, 320))
PARKED = Car("blue", (0, 999), (150, 150), top=40)


def follow(cars, seconds, detector=None, light=1.0, **options):
    tracker = Tracker(detector or stand_in(), "gate", **options)
    tracks = [track for frame in frames(cars, seconds, light) for track in tracker.update(frame)]
    return sorted(tracks + tracker.finish(), key=lambda track: track.seconds[0]), tracker


def test_each_vehicle_is_one_track_with_its_true_boxes():
    blue = Car("blue", (1, 5), (320, -44), top=40)
    tracks, tracker = follow([RED, blue], 6, per_track=3)
    assert [(each.colour, each.direction) for each in tracks] == [("red", 90), ("blue", 270)]
    for track, car in zip(tracks, (RED, blue), strict=True):
        assert (track.vehicle_class, len(track.shots)) == ("car", 3)
        assert track.seconds[0] <= car.seconds[0] + 0.21
        assert (track.boxes == np.clip([car.box(now) for now in track.seconds], 0, 320)).all()
    assert tracker.notes() == []


def test_a_parked_vehicle_is_one_track_that_costs_no_detection():
    detector = stand_in()
    (track,), tracker = follow([PARKED], 25, detector)
    assert (track.seconds[0], track.direction) == (0, None)
    assert track.seconds[-1] > 24.5
    assert len(track.boxes) < 12
    assert detector.teacher.calls == 1
    assert tracker.counts["looked"] < 130


def test_a_vehicle_that_queues_is_one_track():
    tracks, _ = follow([Car("red", (0, 2, 10, 12), (-44, 150, 150, 320))], 13)
    assert len(tracks) == 1


@pytest.mark.parametrize(("emerges", "count"), [("red", 2), ("blue", 3)])
def test_a_track_is_joined_behind_a_bus_only_if_it_looks_the_same(emerges, count):
    before, after = Car("red", (0, 3), (0, 140)), Car(emerges, (3, 6), (140, 280))
    bus = Car("green", (0, 6), (95, 95), top=70, size=(130, 80))
    tracks, _ = follow([before, after, bus], 6)
    assert len(tracks) == count


def test_a_parked_vehicle_that_is_hidden_for_long_is_one_track():
    lorry = Car("green", (3, 12), (120, 120), top=20, size=(130, 80))
    tracks, _ = follow([PARKED, lorry], 15)
    assert [each.colour for each in tracks] == ["blue", "green"]


def test_an_oncoming_vehicle_does_not_inherit_the_track_of_one_that_left():
    tracks, _ = follow([RED, Car("red", (3.9, 8), (310, -44), top=108)], 8)
    assert [round(each.direction, -1) for each in tracks] == [90, 270]


def test_a_vehicle_that_stops_and_reverses_is_one_track():
    tracks, _ = follow([Car("red", (0, 4, 6, 10), (20, 160, 160, 60))], 10)
    assert len(tracks) == 1


def test_a_fast_vehicle_is_followed():
    tracks, _ = follow([Car("red", (0, 1.1), (-44, 320))], 2)
    assert len(tracks) == 1


def test_tracks_come_out_soon_after_they_end_and_open_ones_keep_their_ids():
    tracker, ended = Tracker(stand_in(), "gate"), []
    for frame in frames([RED, PARKED], 10):
        ended += tracker.update(frame)
        if frame.number == 25:
            early = {track.colour: track.id for track in tracker.open_tracks()}
    assert {track.colour: track.id for track in ended} == {"red": early["red"]}
    assert [track.id for track in tracker.finish()] == [early["blue"]]


def test_only_the_region_is_watched():
    detector = stand_in()
    strip = [(0, 30), (320, 30), (320, 70), (0, 70)]
    tracks, _ = follow([RED, PARKED], 4, detector, region=strip)
    assert [each.colour for each in tracks] == ["blue"]
    assert detector.teacher.calls == 1


@pytest.mark.parametrize("region", [[(0, 0), (5, 5)], [(400, 0), (500, 0), (500, 90)]])
def test_a_region_with_nothing_in_it_is_refused(region):
    with pytest.raises(InputError, match="region of interest"):
        follow([RED], 1, region=region)


@pytest.mark.parametrize(
    ("opinion", "classes"),
    [("truck", ["truck", "truck"]), (None, ["vehicle"]), ("person", [])],
)
def test_an_unnamed_object_must_be_recognised_or_drive_and_is_never_a_person(opinion, classes):
    tracks, _ = follow([RED, PARKED], 4, stand_in(UNNAMED, opinion))
    assert [each.vehicle_class for each in tracks] == classes


def test_small_vehicles_are_left_out_and_the_user_is_told():
    tracks, tracker = follow([Car("red", (0, 4), (0, 200), size=(20, 14))], 4)
    assert tracks == []
    assert "too small" in tracker.notes()[0]


def test_a_flickering_sliver_with_no_crop_is_left_out():
    slivers = [Car("red", span, (50, 50), size=(60, 6)) for span in ((0, 2), (3, 5))]
    assert follow(slivers, 5)[0] == []


def test_the_user_is_told_of_darkness():
    tracks, tracker = follow([RED], 4, light=0.2)
    assert len(tracks) == 1
    assert "100% of the video is dark" in tracker.notes()[0]


def test_the_gate_ignores_noise_and_exposure_but_not_a_dim_vehicle():
    gate, random = MotionGate(None), np.random.default_rng(0)

    def has_changed(cars, light):
        pixels = picture(cars, 2, light) + random.normal(0, 2, (180, 320, 3))
        return gate.has_changed(Frame.from_rgb(pixels.clip(0, 255).astype(np.uint8)))

    assert has_changed([], 0.3)
    assert not has_changed([], 0.3)
    assert not has_changed([], 0.4)
    assert has_changed([RED], 0.3)


@pytest.mark.parametrize(("rate", "speed", "looks"), [(None, 0, 50), (None, 6, 100), (8, 6, 80)])
def test_the_rate_of_looks_follows_the_traffic_unless_it_is_fixed(rate, speed, looks):
    sampler, count = FrameSampler(rate), 0
    for seconds in np.arange(250) / 25:
        if sampler.is_due(seconds):
            sampler.looked(seconds, speed, has_newcomer=False)
            count += 1
    assert count == pytest.approx(looks, abs=1)


def test_a_box_that_jitters_for_hours_needs_bounded_memory():
    tracklet = Tracklet(1)
    for step in range(10_000):
        tracklet.add(Row(step, step, np.array([0, 0, 40, 40.0]) + 9 * (step % 2), 0.9, 0, False))
    assert len(tracklet.rows) <= 4000
    assert (tracklet.start, tracklet.end) == (0, 9999)
