import json

import numpy as np
import pytest
from PIL import Image

from samecar.viewpoint.boxes import open_boxes
from samecar.viewpoint.datasets.car_parts import crop_car_parts, estimate_yaw

LEFT, RIGHT = [0, 50, 100, 80], [100, 20, 180, 70]


@pytest.mark.parametrize(
    ("parts", "nearest"),
    [
        ({"front_bumper": LEFT}, 0),
        ({"back_bumper": LEFT}, 180),
        ({"front_bumper": LEFT, "front_left_door": RIGHT}, 45),
        ({"front_bumper": RIGHT, "front_left_door": [20, 20, 90, 70]}, 315),
        ({"back_bumper": LEFT, "back_left_door": RIGHT}, 225),
        ({"front_bumper": [60, 50, 80, 80], "front_left_door": RIGHT}, 90),
    ],
)
def test_the_yaw_follows_the_end_and_the_doors(parts, nearest):
    yaw = estimate_yaw({name: [np.array(box)] for name, box in parts.items()})
    assert yaw == pytest.approx(nearest, abs=15)


def test_a_box_stays_on_its_part_when_the_car_is_cut_out(tmp_path):
    boxes = {"back_bumper": [50, 90, 100, 20], "back_left_light": [60, 70, 20, 10]}
    for name in ("trainingset", "testset"):
        (tmp_path / name).mkdir()
        photograph = Image.new("RGB", (300, 200))
        photograph.paste("red", (60, 70, 80, 80))
        photograph.save(tmp_path / name / "car.png")
        coco = {
            "images": [{"id": 1, "path": "car.png"}],
            "categories": [{"id": part, "name": part} for part in boxes],
            "annotations": [{"image_id": 1, "category_id": k, "bbox": v} for k, v in boxes.items()],
        }
        (tmp_path / name / "annotations.json").write_text(json.dumps(coco))
    crop_car_parts(tmp_path, tmp_path / "out")
    image = open_boxes(tmp_path / "out/boxes.json").images[1]
    with Image.open(tmp_path / "out" / image.name) as crop:
        (light,) = image.boxes
        assert light.corners * np.tile(crop.size, 2) == pytest.approx(crop.getbbox())
    assert (light.kind, image.yaw) == (2, 180)
