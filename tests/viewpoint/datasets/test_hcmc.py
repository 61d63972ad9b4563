from types import SimpleNamespace

import numpy as np
from PIL import Image

from samecar.viewpoint.boxes import open_boxes
from samecar.viewpoint.datasets.hcmc import label_hcmc


def test_names_put_the_detectors_labels_right_and_scored_vehicles_stay_out(tmp_path):
    for name in ("car_0", "car_1", "car_2", "motorcycle_3", "truck_4"):
        Image.new("RGB", (40, 20)).save(tmp_path / f"{name}_cam1.jpg")
    found = np.tile(np.float32([0.25, 0.5, 0.75, 1]), (4, 5, 1)), np.float32([200, 10, 180, 265])
    label_hcmc(tmp_path, SimpleNamespace(detect=lambda pixels: found), tmp_path / "out")
    images = open_boxes(tmp_path / "out/boxes.json").images
    assert {image.name: (image.yaw, [box.kind for box in image.boxes]) for image in images} == {
        "car_1_cam1.jpg": (200, [0, 1, 1, 2, 2]),
        "car_2_cam1.jpg": (190, [0, 1, 1, 2, 2]),
        "motorcycle_3_cam1.jpg": (195, []),
        "truck_4_cam1.jpg": (195, [1, 1, 2, 2]),
    }
    assert images[0].boxes[0].corners == (0.25, 0.5, 0.75, 1)
