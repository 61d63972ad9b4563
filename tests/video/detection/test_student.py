import shutil
import time

import numpy as np
import pytest
import torch

from samecar import kernels
from samecar.errors import InputError
from samecar.video.detection import distillation, estimate_seconds
from samecar.video.detection.batches import Batches
from samecar.video.detection.boxes import agreement, f1
from samecar.video.detection.detector import STUDENT_FILE
from samecar.video.detection.examples import Example, student_pixels
from samecar.video.detection.fused import FusedStudent
from samecar.video.detection.network import StudentNetwork
from samecar.video.files import Video
from samecar.video.frames import Frame
from tests import miniatures
from tests.video.roads import Car, StandInTeacher, frames, picture, stand_in


def traffic(seconds, shift=0):
    return [
        Car(paint, (start, start + 5), ends, top + shift, (60, 40))
        for start in range(-5, seconds, 5)
        for paint, ends, top in (("red", (0, 260), 20), ("blue", (260, 0), 110))
    ]


def film(path, seconds):
    pictures = [picture(traffic(seconds), now + 0.5) for now in range(seconds)]
    miniatures.video(path, pictures, milliseconds=[1000 * now for now in range(seconds)])
    return {"gate": [Video.open(path)]}


def steps(patch, count):
    patch.setattr(distillation, "step_count", lambda examples: count)


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    """A folder with a minute of video, and the student that learned from it."""
    folder = tmp_path_factory.mktemp("taught")
    with pytest.MonkeyPatch.context() as patch:
        steps(patch, 70)
        stand_in(folder=folder).prepare(film(folder / "gate.mp4", 60))
    return folder


def test_the_saved_student_does_the_work_and_agrees_with_the_teacher(taught):
    detector, truth, counts = stand_in(folder=taught), StandInTeacher(), 0
    detector.prepare({"gate": [Video.open(taught / "gate.mp4")]})
    for frame in frames(traffic(5, shift=13), 4.9):
        if frame.number > 1:
            counts += agreement(detector.detect("gate", frame), truth.detect(frame.rgb()), 32)
    assert f1(counts) > 0.9
    assert detector.teacher.calls == 1


@pytest.mark.skipif(not kernels.are_enabled(), reason="needs the CPU kernels")
def test_the_kernels_give_pytorchs_maps_at_an_odd_size(taught):
    network, image = stand_in(folder=taught).student.network, picture(traffic(5), 1)[:101, :203]
    fused = FusedStudent({name: each.numpy() for name, each in network.state_dict().items()})
    with torch.no_grad():
        plain = network(torch.tensor(image)[None].permute(0, 3, 1, 2) / 255)
    assert np.allclose(fused(np.ascontiguousarray(image)), plain, atol=0.05)


@pytest.mark.parametrize("live", [False, True])
def test_a_failing_student_gives_way_to_the_teacher_and_is_trained_again(
    taught, tmp_path, monkeypatch, live
):
    shutil.copy(taught / STUDENT_FILE, tmp_path)
    detector = stand_in(folder=tmp_path, live=live)
    blind = detector.student
    blind.network.output.bias.data[0] = -99
    steps(monkeypatch, 2)

    def look(now):
        return detector.detect("gate", Frame.from_rgb(picture(traffic(30), now % 30), 1, now))

    found = [len(look(now + 0.5)) for now in range(24)]
    assert found[0] == 0
    assert found[4:] == [2] * 20
    deadline = time.monotonic() + 60
    while detector.student is blind and time.monotonic() < deadline:
        assert live
        time.sleep(0.1)
        look(23.5)
    assert detector.student is not blind
    assert (tmp_path / STUDENT_FILE).read_bytes() != (taught / STUDENT_FILE).read_bytes()


def test_training_is_repeatable_and_leaves_the_global_generator_alone(taught, monkeypatch):
    steps(monkeypatch, 2)
    state, detectors = torch.get_rng_state(), [stand_in(), stand_in()]
    for detector in detectors:
        detector.prepare({"gate": [Video.open(taught / "gate.mp4")]})
    weights = [each.student.network.state_dict().values() for each in detectors]
    assert all(map(torch.equal, *weights))
    assert torch.equal(state, torch.get_rng_state())


def test_a_short_clip_waits_for_no_training(tmp_path):
    detector, cameras = stand_in(), film(tmp_path / "short.mp4", 10)
    detector.prepare(cameras)
    assert (detector.student, detector.teacher.calls) == (None, 0)
    assert estimate_seconds(cameras) < estimate_seconds({"gate": cameras["gate"] * 100})


def test_without_imagenet_weights_the_teacher_carries_on(taught, monkeypatch, capsys):
    def offline(self):
        raise InputError("No weights.")

    monkeypatch.setattr(StudentNetwork, "_load_imagenet", offline)
    detector = stand_in()
    detector.prepare({"gate": [Video.open(taught / "gate.mp4")]})
    assert "large detector alone" in capsys.readouterr().err
    assert len(detector.detect("gate", Frame.from_rgb(picture(traffic(5), 1)))) == 2


def test_a_damaged_student_or_another_teachers_is_not_used(taught, tmp_path):
    assert stand_in(name="another/detector", folder=taught).student is None
    (tmp_path / STUDENT_FILE).write_bytes((taught / STUDENT_FILE).read_bytes()[:5000])
    assert stand_in(folder=tmp_path).student is None


def example(*cars):
    frame = Frame.from_rgb(picture(cars, 0))
    return Example.of(frame, StandInTeacher().detect(frame.rgb()))


def test_large_vehicles_let_the_student_see_a_smaller_picture():
    small, large = (example(Car("red", (0,), (9,), 9, (side, side))) for side in (32, 120))
    assert student_pixels([large]) < student_pixels([small])


def test_augmented_boxes_stay_on_their_vehicles():
    pictures = [example(Car("red", (0,), (left,))).picture(320 * 180) for left in (20, 200)]
    images, targets = Batches(pictures, np.random.default_rng(0)).draw(40, 128)
    assert (targets[..., 4] > 0).sum() > 40
    for image, rows in zip(images, targets, strict=True):
        is_paint = np.ptp(image, axis=2) > 70
        outside = is_paint.copy()
        for left, top, right, bottom in rows[rows[:, 4] > 0, :4].round().astype(int):
            assert is_paint[top:bottom, left:right].any()
            outside[max(top - 1, 0) : bottom + 1, max(left - 1, 0) : right + 1] = False
        assert outside.sum() < 150  # Slivers under three pixels have no box.
