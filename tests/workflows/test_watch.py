import threading
import time

import pytest

from samecar.gallery import Gallery
from samecar.video.detection import Detector
from samecar.workflows.watch import watch
from tests.video.scenes import film, picture, stand_in_detector
from tests.video.streaming import PASSWORD, http_camera

DAY = 86_400


@pytest.fixture(autouse=True)
def detector(monkeypatch):
    stand_in_detector(monkeypatch.setattr)


def test_vehicles_are_stored_old_ones_erased_and_the_password_is_nowhere(
    samecar_cli, tmp_path, small_model
):
    gallery = Gallery(folder := tmp_path / "gallery", small_model)
    ages = [("north", 31), ("north", 29), ("south", 31)]
    old = [
        gallery.add(picture(n), camera=camera, time=time.time() - days * DAY)[0]
        for n, (camera, days) in enumerate(ages, 1)
    ]
    began = time.time()
    with http_camera(film(tmp_path / "a.mkv", range(1, 41)).read_bytes()) as url:
        done = samecar_cli("watch", url, "--camera", "north", "--gallery", folder, "--keep", "30d")
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("red car: vehicle") == 1
    assert [id in gallery for id in old] == [False, True, True]
    (track,) = gallery.tracks(after=began).tracks
    assert (track.camera, track.direction) == ("north", pytest.approx(90, abs=2))
    assert track.end - track.start == pytest.approx(2, abs=0.4)
    stored = b"".join(file.read_bytes() for file in folder.rglob("*") if file.is_file())
    assert PASSWORD.encode() not in stored + (done.stdout + done.stderr).encode()


def test_a_vehicle_that_parks_is_stored_while_it_is_there_and_stays_one_track(
    tmp_path, small_model, monkeypatch
):
    monkeypatch.setattr("samecar.workflows.watch._LINGERING_SECONDS", 0.5)
    stop, folder, told = threading.Event(), tmp_path / "gallery", []

    def on_vehicle(track, *_):
        told.append(len(Gallery(folder).tracks().tracks))
        stop.set()

    with http_camera([*range(1, 21), *[20] * 600]) as url:
        watch(url, folder, camera="north", model=small_model, stop=stop, on_vehicle=on_vehicle)
    (track,) = Gallery(folder).tracks().tracks
    assert told == [1]
    assert track.end - track.start < 20


def test_it_says_when_it_cannot_keep_up(tmp_path, small_model, monkeypatch, capsys):
    detect = Detector.detect
    monkeypatch.setattr("samecar.video.live._BUFFER_SECONDS", 0.1)
    monkeypatch.setattr(Detector, "detect", lambda *a: time.sleep(0.3) or detect(*a))
    with http_camera(film(tmp_path / "a.mkv", range(1, 31)).read_bytes()) as url:
        watch(url, tmp_path / "gallery", camera="north", model=small_model)
    assert "cannot keep up, and dropped" in capsys.readouterr().err


def test_keep_works_while_the_gallery_has_nothing_from_this_camera(tmp_path, small_model):
    with http_camera(film(tmp_path / "a.mkv", range(1, 41)).read_bytes()) as url:
        watch(url, tmp_path / "gallery", camera="north", model=small_model, keep="30d")
    assert Gallery(tmp_path / "gallery").tracks().total == 1
