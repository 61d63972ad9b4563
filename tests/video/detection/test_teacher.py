import json
from itertools import islice

import numpy as np
import pytest
import transformers

from samecar.data.boxes import iou
from samecar.errors import InputError
from samecar.video.detection import Detections, Detector
from samecar.video.detection.tiling import detect_tiled
from samecar.video.files import Video
from samecar.video.frames import Frame
from samecar.video.tracking import Tracker
from tests.conftest import SHARED
from tests.video.roads import Car, StandInTeacher, picture


@pytest.fixture(scope="module")
def overhead():
    path = SHARED / "data/overhead-clip/car-detection.mp4"
    if not path.is_file():
        pytest.skip("needs ../shared/data/overhead-clip")
    return Video.open(path)


@pytest.fixture(scope="module")
def detector():
    return Detector()


def test_the_hub_detector_finds_both_cars_in_a_still_and_nothing_on_the_empty_road(
    detector, overhead
):
    empty, busy = (frame.rgb() for frame in islice(overhead.frames(), 0, 211, 210))
    found = detector.find(busy)
    by_eye = np.array([[75, 105, 230, 420], [315, 110, 460, 380]])
    assert len(found) == 2
    assert (iou(by_eye, found.boxes).max(1) > 0.6).all()
    assert len(detector.find(empty)) == 0


def test_a_car_from_overhead_is_one_track_though_the_detector_takes_it_for_a_phone(
    detector, overhead
):
    tracker = Tracker(detector, "roof", rate=2.5)
    for frame in islice(overhead.frames(), 68, 98):
        tracker.update(frame)
    assert [track.colour for track in tracker.finish()] == ["white"]


@pytest.fixture
def local_model(tmp_path):
    """A tiny RT-DETR, which unlike DETR has sigmoid scores and a fixed input size."""
    backbone = transformers.RTDetrResNetConfig(
        embedding_size=8, hidden_sizes=[8] * 4, depths=[1] * 4, out_indices=[2, 3, 4]
    )
    config = transformers.RTDetrConfig(
        backbone_config=backbone, id2label={0: "Person", 1: "Lorry"}, encoder_in_channels=[8] * 3,
        d_model=32, encoder_hidden_dim=32, decoder_in_channels=[32] * 3, decoder_layers=1,
        encoder_ffn_dim=8, decoder_ffn_dim=8, num_queries=5,
    )  # fmt: skip
    model = transformers.RTDetrForObjectDetection(config)
    transformers.RTDetrImageProcessor(size={"height": 64, "width": 64}).save_pretrained(tmp_path)

    def save(person, lorry):
        head = model.model.decoder.class_embed[-1]
        head.weight.data.zero_()
        head.bias.data[0], head.bias.data[1] = person, lorry
        model.save_pretrained(tmp_path)
        return tmp_path

    return save


def test_a_local_model_gives_its_vehicles_and_never_its_people(local_model):
    image = picture([], 0)
    assert set(Detector(local_model(person=-9, lorry=9)).find(image).classes) == {"truck"}
    assert len(Detector(local_model(person=9, lorry=-9)).find(image)) == 0


def test_a_model_that_knows_no_vehicles_or_is_not_whole_is_refused(local_model):
    folder = local_model(0, 0)
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"id2label": {0: "cat", 1: "dog"}}))
    with pytest.raises(InputError, match=r"knows no vehicles\. It finds cat, dog"):
        Detector(folder).find(picture([], 0))
    (folder / "model.safetensors").write_bytes(b"cut off")
    for name in (folder, folder / "absent"):
        with pytest.raises(InputError, match="could not be loaded"):
            Detector(name).find(picture([], 0))


def test_tiles_find_what_a_crowded_frame_missed_once_and_in_place():
    class Overwhelmed(StandInTeacher):
        def detect(self, image):
            if image.shape[1] == 320:
                return Detections(
                    np.tile([0, 0, 4, 4.0], (30, 1)), np.full(30, 0.3), np.zeros(30, int)
                )
            return super().detect(image)

    cars = [Car("red", (0,), (140,), 60), Car("blue", (0,), (170,), 130), Car("green", (0,), (0,))]
    found = detect_tiled(Overwhelmed(), Frame.from_rgb(picture(cars, 0)))
    assert len(found) == 3
    assert (iou(np.array([car.box(0) for car in cars]), found.boxes).max(1) > 0.9).all()
