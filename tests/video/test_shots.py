import numpy as np
import pytest
from PIL import Image

from samecar.video.frames import Frame, Geometry
from samecar.video.paint import paint_colour
from samecar.video.shots import BestShots, box_quality
from samecar.video.track import Track

STILL = Frame.from_rgb(np.full((300, 400, 3), 128, np.uint8)).picture.reformat(format="yuv420p")


def offered(frames, count=5, first=1):
    """Each frame is a list of boxes, of which the first is the track's."""
    shots = BestShots(count)
    for number, boxes in enumerate(frames, first):
        frame = Frame(number, number / 25, STILL, Geometry.of(STILL))
        shots.offer(frame, boxes[0], box_quality(boxes, frame.size)[0])
    return shots


def numbers(shots):
    return [shot.frame for shot in shots.best()]


@pytest.mark.parametrize("length", [100, 1000])
@pytest.mark.parametrize("growth", [0, 10, -10])
def test_shots_spread_over_the_track(length, growth):
    sides = np.linspace(60, 60 + growth, length)
    chosen = numbers(offered([[(10, 10, side, side)] for side in sides]))
    assert len(chosen) == 5
    assert np.diff([0, *chosen, length]).max() < 0.4 * length
    assert np.diff(chosen).min() > 0.08 * length


def test_small_cut_and_hidden_boxes_give_way():
    small, cut, clear = (10, 10, 30, 30), (-20, 10, 100, 110), (10, 10, 110, 110)
    in_front = (30, 30, 130, 130)
    assert numbers(offered([[small], [cut], [clear, in_front], [clear]])) == [4]
    assert numbers(offered([[in_front, clear], [in_front]])) == [1, 2]


def test_a_brief_near_view_is_caught_after_a_long_wait_far_off():
    far, near = [[(10, 10, 40, 40)]] * 1000, [[(10, 10, 200, 200)]] * 8
    chosen = numbers(offered(far + near + far))
    assert len(chosen) == 5
    assert set(chosen) <= set(range(1001, 1009))


def test_a_track_that_is_always_poor_still_gets_a_crop_unless_it_is_a_speck():
    assert numbers(offered([[(-5, -5, 20, 20)]])) == [1]
    assert numbers(offered([[(5, 5, 9, 9)]])) == []


def test_joined_tracks_share_their_shots():
    one, other = (offered([[(10, 10, 60, 60)]] * 30, 2, first) for first in (1, 200))
    one.merge(other)
    assert [number < 100 for number in numbers(one)] == [True, False]


@pytest.mark.parametrize(
    ("step", "degrees"), [((0, -90), 0), ((90, 0), 90), ((-90, 90), 225), ((3, 3), None)]
)
def test_direction_is_clockwise_from_up(step, degrees):
    boxes = np.add([100.0, 100, 150, 140], [(0, 0, 0, 0), step * 2])
    assert Track(1, np.arange(2), np.arange(2.0), boxes, np.ones(2), []).direction == degrees


@pytest.mark.parametrize("name", ["black", "grey", "white", "red", "yellow", "green", "blue"])
def test_paint_is_named_despite_road_and_glass(name):
    crop = Image.new("RGB", (100, 80), "#666")
    crop.paste(name, (10, 10, 90, 70))
    crop.paste("#223", (25, 15, 75, 35))
    assert paint_colour([crop]) == name
