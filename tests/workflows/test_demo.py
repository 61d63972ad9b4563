import re
from dataclasses import replace
from functools import partial

from samecar.gallery import Gallery
from samecar.workflows import demo
from samecar.workflows.crops import crop_video
from samecar.workflows.survey import survey


def test_the_demo_sets_the_truth_beside_what_was_found(
    samecar_cli, tmp_path, small_model, monkeypatch
):
    def crop_with_true_boxes(plan, device):
        for job in plan.pending:
            video, camera = job.clip.video.path, job.recording.camera
            tracks = (tmp_path / "town-0/truth" / camera / video.name).with_suffix(".txt")
            if tracks.read_text():
                crop_video(video, tracks, plan.out / "crops", camera=camera, start=job.clip.start)

    town = demo._TRAFFIC | {"vehicles": 6, "cameras": 2, "minutes": 0.4, "spacing": 60}
    monkeypatch.setattr(demo, "_TRAFFIC", town)
    monkeypatch.setattr(demo, "_FILE_SECONDS", 10)
    monkeypatch.setattr(demo, "survey", partial(survey, model=small_model))
    monkeypatch.setattr("samecar.workflows.survey.running.crop_pending", crop_with_true_boxes)
    done = samecar_cli("demo", "--out", tmp_path)
    assert done.returncode == 0, done.stderr
    true = (tmp_path / "town-0/truth/journeys.csv").read_text().split()[1:]
    assert re.search(rf"passages in all +{len(true)} +{len(true)}\n", done.stdout)

    # With all the tracks made one vehicle, only the longest true journey is right.
    surveyed = demo.demo(tmp_path).surveyed
    found = surveyed.gallery.journeys()
    monkeypatch.setattr(Gallery, "journeys", lambda _: replace(found, vehicle=0 * found.vehicle))
    vehicles = [line.split(",")[0] for line in true]
    marked = demo.compare(surveyed, tmp_path / "town-0/truth")
    assert marked.vehicles == (len(set(vehicles)), 1)
    assert marked.idf1 == 100 * max(map(vehicles.count, vehicles)) / len(true)
