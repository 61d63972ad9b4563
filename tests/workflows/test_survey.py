import csv
import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from samecar.errors import TrainingError
from samecar.gallery import Gallery
from samecar.model import load
from samecar.video.detection import Detector
from samecar.workflows.survey import choosing, survey
from samecar.workflows.survey.cropping import crop_pending
from samecar.workflows.survey.planning import plan_survey
from tests.video.scenes import film, stand_in_detector

SMALL = {"network.size": 64, "network.stages": {2: 1.0, 3: 1.0}}


@pytest.fixture
def videos(tmp_path, monkeypatch):
    """One vehicle passes each camera. At north it is in view where one file ends."""
    stand_in_detector(monkeypatch.setattr)
    film(tmp_path / "videos/north/20250314_080000.mp4", range(1, 21))
    film(tmp_path / "videos/north/20250314_080001.mp4", [*range(21, 61), *[0] * 20])
    film(tmp_path / "videos/south/20250314_080010.mp4", range(5, 61))
    return tmp_path / "videos"


def counts(out):
    rows = csv.DictReader((out / "traffic/counts.csv").read_text().splitlines())
    return {row["camera"]: int(row["count"]) for row in rows}


def records(out):
    return {path: path.stat().st_mtime_ns for path in out.glob("crops/*/*/samecar-recording.json")}


def test_a_survey_goes_to_a_report_and_later_does_only_what_is_new(
    samecar_cli, videos, tmp_path, small_model
):
    command = "survey", videos, "--out", (out := tmp_path / "out"), "--model", small_model
    plan = samecar_cli(*command, "--dry-run").stderr
    assert "2025-03-14 08:00:04" in plan
    assert "takes about" in plan
    assert not out.exists()

    assert "2 passages" in samecar_cli(*command).stdout
    assert counts(out) == {"north": 1, "south": 1}
    assert "north" in (out / "traffic/traffic.html").read_text()

    before = records(out)
    (videos / "north/20250314_080000.mp4").unlink()
    (videos / "south/20250314_080010.mp4").rename(videos / "south/gate_20250314_080010.mp4")
    film(videos / "south/20250314_080030.mp4", range(9, 61))
    assert "Video 1 of 1" in samecar_cli(*command).stderr
    assert counts(out) == {"north": 1, "south": 2}
    assert before.items() < records(out).items()

    refused = samecar_cli(*command, "--time-zone", "+02:00")
    assert (refused.returncode, "another start" in refused.stderr) == (2, True)


def test_a_track_runs_on_into_a_video_that_comes_later(videos, tmp_path, small_model):
    (second := videos / "north/20250314_080001.mp4").rename(tmp_path / "held")
    survey(videos, tmp_path / "out", model=small_model)
    (tmp_path / "held").rename(second)
    gallery = survey(videos, tmp_path / "out", model=small_model).gallery
    (track,) = gallery.tracks(in_cameras=["north"]).tracks
    assert track.end - track.start == pytest.approx(2.95, abs=0.3)


def test_an_interrupted_survey_goes_on_from_the_video_in_hand(
    videos, tmp_path, small_model, monkeypatch
):
    detect, out = Detector.detect, tmp_path / "out"

    def interrupted(self, camera, frame):
        if camera == "south":
            raise KeyboardInterrupt
        return detect(self, camera, frame)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(Detector, "detect", interrupted)
        survey(videos, out, model=small_model)
    assert len(before := records(out)) == 2
    survey(videos, out, model=small_model)
    assert before.items() < records(out).items()
    assert counts(out) == {"north": 1, "south": 1}


def test_workers_share_the_videos_and_each_waits_for_all(videos, tmp_path, capsys):
    plans = [plan_survey(videos, tmp_path / "out") for _ in range(3)]
    (tmp_path / "out").mkdir()

    def work(plan):
        crop_pending(plan, None)
        return len(records(tmp_path / "out"))

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(work, plans)) == [3, 3, 3]
    assert capsys.readouterr().err.count("Video ") == 3


def test_with_too_few_tracks_the_model_is_not_adapted_until_there_are_more(
    videos, tmp_path, small_model, monkeypatch, capsys
):
    out = tmp_path / "out"
    first = survey(videos, out, settings=SMALL).gallery.model.fingerprint
    assert "Adapting needs 40 tracks, and the videos have 2" in capsys.readouterr().err
    assert counts(out) == {"north": 1, "south": 1}

    adapted = load(small_model).with_head(0.3, None)
    monkeypatch.setattr(choosing, "FEWEST_TRACKS", 2)
    monkeypatch.setattr(
        "samecar.workflows.adapt.adapt", lambda _, run, **__: adapted.save(run / "model")
    )
    survey(videos, out, settings=SMALL)
    assert Gallery(out / "gallery").model.fingerprint == adapted.fingerprint != first


@pytest.mark.parametrize("verdict", ["better", "cannot tell", "no better"])
def test_the_better_model_is_used(tmp_path, small_model, capsys, verdict):
    shutil.copytree(small_model, tmp_path / "start")
    load(small_model).with_head(0.3, None).save(tmp_path / "model")
    card = json.loads((file := tmp_path / "model/card.json").read_text())
    file.write_text(json.dumps(card | {"made": {"verdict": verdict}}))
    chosen = choosing.best_model(None, tmp_path, None, None, None)
    is_start = chosen.fingerprint == load(small_model).fingerprint
    assert is_start == ("did not help" in capsys.readouterr().err) == (verdict == "no better")


def test_a_survey_outlives_a_failure_to_adapt(videos, tmp_path, monkeypatch, capsys):
    def fail(*_, advise, **__):
        assert not advise  # The survey goes on by itself.
        raise TrainingError("The clusters are bad.")

    monkeypatch.setattr(choosing, "FEWEST_TRACKS", 2)
    monkeypatch.setattr("samecar.workflows.adapt.adapt", fail)
    assert survey(videos, tmp_path / "out", settings=SMALL).report.exists()
    assert "The clusters are bad. The survey uses the ImageNet model" in capsys.readouterr().err


def test_videos_with_no_vehicles_get_a_plain_word(samecar_cli, videos, tmp_path, small_model):
    film(tmp_path / "empty/north/20250314_080000.mp4", [0] * 20)
    done = samecar_cli(
        "survey", tmp_path / "empty", "--out", tmp_path / "o", "--model", small_model
    )
    assert (done.returncode, "No vehicles were found" in done.stderr) == (2, True)


def test_crops_with_no_track_file_writes_tracks_that_read_back(samecar_cli, videos, tmp_path):
    command = "crops", videos / "south/20250314_080010.mp4", "--camera", "south", "--out"
    assert "of 1 track" in samecar_cli(*command, tmp_path / "found").stdout
    (mot,) = tmp_path.glob("found/south/*/tracks.txt")
    rows = [[float(cell) for cell in line.split(",")] for line in mot.read_text().split()]
    assert len(rows) > 50
    assert all(row[2:6] == pytest.approx([2 * row[0] + 8, 30, 32, 20], abs=1.5) for row in rows)
    assert "of 1 track" in samecar_cli(*command, tmp_path / "given", "--tracks", mot).stdout
    assert "of 0 tracks" in samecar_cli(*command, tmp_path / "off", "--region", "0,70,99,96").stdout
