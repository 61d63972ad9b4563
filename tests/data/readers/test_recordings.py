import pytest

from samecar.data.read import read
from samecar.workflows.crops import crop_video
from tests.video.scenes import RATE, box_at, film

START = 1_741_937_400


def crop_part(folder, frames, start, tracks, camera="north"):
    """`tracks` gives each id its lane's offset. Only the lane at 0 has a vehicle to be seen."""
    video = film(folder / f"{frames[0]}.mp4", frames)
    lines = [
        f"{place},{track},{box_at(frame)[0]},{30 + lane},32,20,0.9,car\n"
        for place, frame in enumerate(frames, 1)
        for track, lane in tracks.items()
    ]
    video.with_suffix(".txt").write_text("".join(lines))
    crop_video(video, video.with_suffix(".txt"), folder / "out", camera=camera, start=start)


@pytest.mark.parametrize("rounding", [0, 0.9, -0.4])
def test_a_track_that_spans_files_is_one_in_whatever_order_they_are_cropped(tmp_path, rounding):
    crop_part(tmp_path, range(41, 61), START + 2 + rounding, {8: 0})
    crop_part(tmp_path, range(1, 21), START, {1: 0, 2: 40})
    crop_part(tmp_path, range(21, 41), START + 1, {1: -28, 5: 0})
    crops = read(tmp_path / "out")
    assert len(set(crops.track_codes())) == 3
    whole = crops.take(crops.track_codes() == crops.track_codes()[crops.time.argmax()])
    assert (len(whole), set(whole.track), set(whole.track_start)) == (15, {"1"}, {START})
    assert whole.track_end == pytest.approx(START + 3 + rounding - 1 / RATE, abs=1e-3)
    facts = {*whole.colour, *whole.vehicle_class, *whole.direction}
    assert facts == {"red", "car", 90}


@pytest.mark.parametrize(("later", "camera"), [(60, "north"), (1, "south")])
def test_tracks_are_not_joined_across_a_break_or_between_cameras(tmp_path, later, camera):
    crop_part(tmp_path, range(1, 21), START, {1: 0})
    crop_part(tmp_path, range(21, 41), START + later, {1: 0}, camera)
    assert len(set(read(tmp_path / "out").track_codes())) == 2
