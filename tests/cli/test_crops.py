import json
import subprocess
import sys
import time

import numpy as np
import pytest
from PIL import Image, ImageFilter

from samecar.data.read import read
from samecar.data.times import parse_time
from samecar.storage import exclusive
from tests import miniatures

pytest.importorskip("av")

START = "2025-03-14T08:30:00+01:00"


def colour(frame):
    """Each frame paints the vehicle differently, so a crop shows which frame it is from."""
    return (200, 15 * frame % 250, 40)


def film(folder, name="gate.mp4", count=12, **options):
    """One box moves to the right. Its corners are odd, and so cut through squares of colour."""
    frames = np.full((count, 96, 160, 3), 128, dtype=np.uint8)
    lines = []
    for frame, pixels in enumerate(frames, start=1):
        left = 5 + 3 * (frame % 30)
        pixels[21:52, left : left + 45] = colour(frame)
        pixels[21:31, left : left + 10] = 255
        lines.append(f"{frame},1,{left},21,45,31,0.9,-1,-1,-1\n")
    video = miniatures.video(folder / name, frames, **options)
    video.with_suffix(".txt").write_text("".join(lines))
    return video


def arguments(video, *more, camera="north"):
    tracks, out = video.with_suffix(".txt"), video.parent / "out"
    return ["crops", video, "--tracks", tracks, "--camera", camera, "--out", out, *more]


def frame_numbers(crops):
    return [int(file.stem.rpartition("frame")[2]) for file in crops.files]


def snapshot(folder):
    return {p: (p.stat().st_mtime_ns, p.read_bytes()) for p in folder.rglob("*") if p.is_file()}


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"rotation": 90},
        {"rotation": -90},
        {"rotation": 180},
        {"tags": {"dst_colorspace": "itu709", "dst_color_range": "JPEG"}},
        {"name": "a.avi", "codec": "mjpeg", "pixels": "yuvj420p"},
        {"name": "a.mkv", "codec": "ffv1", "pixels": "bgr0"},
        {"name": "a.mkv", "pixels": "yuv444p10le"},
        {"name": "a.h264"},
        {"name": "08:30 café.ts"},
    ],
    ids=str,
)
def test_a_crop_is_its_box_upright_in_its_own_frame_and_time(samecar_cli, tmp_path, options):
    result = samecar_cli(*arguments(film(tmp_path, **options), "--start", START))
    assert result.returncode == 0, result.stderr
    crops = read(tmp_path / "out")
    assert (list(crops.camera), list(crops.track)) == (["north"] * 5, ["1"] * 5)
    for file, frame, seconds in zip(crops.files, frame_numbers(crops), crops.time, strict=True):
        pixels = np.asarray(Image.open(file))
        assert pixels.shape == (31, 45, 3)
        assert np.abs(pixels[14:28, 14:42].mean(axis=(0, 1)) - colour(frame)).max() < 6
        assert pixels[1:8, 1:8].mean() > 235
        assert seconds - parse_time(START) == pytest.approx((frame - 1) / 25, abs=1e-3)


def test_times_follow_the_frames_own_timestamps(samecar_cli, tmp_path):
    stamps = [500, 540, 580, 3000, 3100]
    samecar_cli(*arguments(film(tmp_path, "a.mkv", 5, milliseconds=stamps), "--start", START))
    seconds = read(tmp_path / "out").time - parse_time(START)
    assert seconds == pytest.approx([0, 0.04, 0.08, 2.5, 2.6], abs=1e-3)


@pytest.mark.parametrize("sharp", [1, 2, 3])
def test_the_sharpest_frame_wins(samecar_cli, tmp_path, sharp):
    scene = miniatures.picture(size=(16, 12)).resize((128, 96), Image.Resampling.NEAREST)
    frames = [scene.filter(ImageFilter.GaussianBlur(2 * (n != sharp))) for n in (1, 2, 3)]
    video = miniatures.video(tmp_path / "a.mp4", list(map(np.asarray, frames)))
    (tmp_path / "a.txt").write_text("".join(f"{n},1,10,10,80,60\n" for n in (1, 2, 3)))
    samecar_cli(*arguments(video, "--per-track", 1))
    assert frame_numbers(read(tmp_path / "out")) == [sharp]


def test_videos_add_to_one_folder_and_keep_their_tracks_apart(samecar_cli, tmp_path):
    monday, tuesday = film(tmp_path, "mon.mp4"), film(tmp_path, "tue.mp4", 10)
    samecar_cli(*arguments(monday, "--start", START))
    samecar_cli(*arguments(tuesday))
    samecar_cli(*arguments(monday, camera="../Süd 2"))
    crops = read(tmp_path / "out")
    assert set(crops.camera) == {"north", "../Süd 2"}
    assert np.bincount(crops.track_codes()).tolist() == [5, 5, 5]
    assert np.isfinite(crops.time).sum() == 5

    crops.files[0].unlink()
    found = json.loads(samecar_cli("inspect", tmp_path / "out", "--json").stdout)
    assert (found["images"], found["tracks"], found["skipped"]) == (14, 3, [])


def test_a_second_run_changes_nothing(samecar_cli, tmp_path):
    video = film(tmp_path)
    samecar_cli(*arguments(video))
    before = snapshot(tmp_path / "out")
    assert "Nothing to do" in samecar_cli(*arguments(video)).stdout
    other = samecar_cli(*arguments(video, "--start", START))
    assert other.returncode == 2
    assert "another --start" in other.stderr
    assert snapshot(tmp_path / "out") == before


def test_a_second_process_on_the_same_video_is_turned_away(samecar_cli, tmp_path):
    video = film(tmp_path)
    samecar_cli(*arguments(video))
    folder = next((tmp_path / "out/north").iterdir())
    folder.rename(tmp_path / "moved")
    with exclusive(folder.with_name(f".partial-{folder.name}")):
        assert "another process" in samecar_cli(*arguments(video)).stderr
        assert samecar_cli(*arguments(film(tmp_path, "other.mp4"))).returncode == 0


def test_a_killed_run_shows_nothing_and_the_same_command_finishes_it(samecar_cli, tmp_path):
    samecar_cli(*arguments(film(tmp_path, "earlier.mp4")))
    long_job = arguments(film(tmp_path, count=600), "--per-track", "600")
    with subprocess.Popen([sys.executable, "-m", "samecar", *long_job]) as process:
        while process.poll() is None and not any(tmp_path.glob("out/*/.partial-*/*/*.jpg")):
            time.sleep(0.001)
        process.kill()
    assert len(read(tmp_path / "out")) in (5, 605)
    assert samecar_cli(*long_job).returncode == 0
    assert len(read(tmp_path / "out")) == len(list(tmp_path.rglob("*.jpg"))) == 605


def test_a_full_disk_shows_nothing_and_the_same_command_finishes_it(samecar_cli, tmp_path):
    resource = pytest.importorskip("resource")
    job = arguments(film(tmp_path))
    full = subprocess.run(
        [sys.executable, "-B", "-m", "samecar", *job],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (300, 300)),
        capture_output=True,
    )
    assert (full.returncode, list(tmp_path.glob("out/north/[!.]*"))) == (2, [])
    assert samecar_cli(*job).returncode == 0
    assert all(np.asarray(Image.open(file)).any() for file in read(tmp_path / "out").files)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda video: video.write_text("not a video"), "gate.mp4 cannot be read as a video"),
        (lambda video: video.write_bytes(video.read_bytes()[:900]), "cannot be read as a video"),
        (lambda video: video.unlink(), "no such video"),
        (lambda video: video.with_suffix(".txt").unlink(), "gate.txt: No such file"),
        (lambda video: video.with_suffix(".txt").write_text("13,1,5,5,20,20"), "another video"),
        (lambda video: video.with_suffix(".txt").write_text("1,1,5,5,4,4"), "no box is 8 pixels"),
    ],
)
def test_bad_input_exits_with_a_message_and_writes_nothing(samecar_cli, tmp_path, spoil, message):
    spoil(video := film(tmp_path))
    result = samecar_cli(*arguments(video))
    assert result.returncode == 2
    assert message in result.stderr
    assert not (tmp_path / "out").exists()


def test_a_kill_just_after_the_end_leaves_nothing_behind_once_repeated(samecar_cli, tmp_path):
    samecar_cli(*arguments(video := film(tmp_path)))
    (folder,) = (tmp_path / "out/north").iterdir()
    folder.with_name(f".partial-{folder.name}").mkdir()
    samecar_cli(*arguments(video))
    assert list((tmp_path / "out/north").iterdir()) == [folder]


@pytest.mark.parametrize("starts", [(START, START[:-6]), (START[:-6], START)])
def test_starts_with_and_without_a_zone_do_not_mix(samecar_cli, tmp_path, starts):
    video = film(tmp_path)
    samecar_cli(*arguments(video, "--start", starts[0]))
    (tmp_path / "out").rename(tmp_path / "first")
    samecar_cli(*arguments(video, "--start", starts[1], camera="south"))
    refused = samecar_cli(*arguments(video, "--start", starts[0], camera="east"))
    assert (refused.returncode, "has none" in refused.stderr) == (2, True)
    (tmp_path / "first/north").rename(tmp_path / "out/north")
    assert "has none" in samecar_cli("inspect", tmp_path / "out").stderr


def test_the_contact_sheet_shows_the_crops_and_is_not_one(samecar_cli, tmp_path):
    sheet = samecar_cli(*arguments(film(tmp_path))).stdout.split("Check them in ")[1].strip()
    red, _, blue = np.asarray(Image.open(sheet), int)[-80:, :330].T
    assert np.mean(red - blue > 100) > 0.4
    assert len(read(tmp_path / "out")) == 5


def test_the_output_passes_the_guard(samecar_cli, tmp_path):
    (tmp_path / "out").write_text("mine")
    assert "not a folder" in samecar_cli(*arguments(film(tmp_path))).stderr


def test_the_first_format_of_record_is_still_read(tmp_path):
    record = miniatures.save_pictures(tmp_path, "a.jpg") / "samecar-recording.json"
    record.write_text(
        '{"format": 1, "name": "gate-0a1b2c3d", "camera": "north", "video": "gate.mp4", '
        '"start": 1741937400.0, "tracks_digest": "00", "per_track": 5, "crops": '
        '{"a.jpg": {"track": "7", "frame": 51, "seconds": 2.0, "box": [1, 2, 25, 18]}}}'
    )
    crops = read(tmp_path)
    labels = [*crops.camera, *crops.recording, *crops.track, *crops.time]
    assert labels == ["north", "gate-0a1b2c3d", "7", 1741937402]
