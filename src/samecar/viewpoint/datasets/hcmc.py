"""hcmc-2cam, labelled by an earlier detector: real lorries from behind, and motorcycles."""

import shutil
from pathlib import Path

import numpy as np

from samecar.data.boxes import sides
from samecar.data.images import load_rgb, to_square
from samecar.viewpoint.datasets import Entries, write_coco
from samecar.viewpoint.detector import Detector
from samecar.viewpoint.network import SIZE
from samecar.viewpoint.parts import KIND_OF_PART

_CREDIT = (
    "hcmc-2cam: the training part of the Vehicle Re-Identification Dataset, collected and labelled "
    "by Minh Khoa Truong Nguyen, Thinh Luong Truong and Luan Nguyen Thanh, from "
    "github.com/Khoa-Nguyen-Truong/Vehicle-Re-ID-Dataset (Apache-2.0). "
    "Its boxes and yaws are model-labelled."
)
_YAW_ERROR = 10
_WIDEST_TURN = 30
_MOST_MOTORCYCLES = 100


def label_hcmc(dataset: Path, detector: Detector, out: Path) -> None:
    """Copy the images to `out` with the detector's labels, corrected from their file names."""
    files = _to_learn_from(dataset)
    pictures = [load_rgb(file) for file in files]
    boxes, yaws = detector.detect(np.stack([to_square(each, SIZE) for each in pictures]))
    kinds, _, cameras = np.array([file.stem.split("_") for file in files]).T

    # All the traffic drives away, so a front is a rear taken for its opposite.
    yaws = np.where(abs(yaws - 180) < 90, yaws, (yaws + 180) % 360)
    for camera in np.unique(cameras):
        usual = np.median(yaws[(kinds == "car") & (cameras == camera)])
        is_doubtful = (abs(yaws - usual) > _WIDEST_TURN) | (kinds == "motorcycle")
        yaws[is_doubtful & (cameras == camera)] = usual
    boxes[kinds == "truck", 0] = np.nan
    boxes[kinds == "motorcycle"] = np.nan

    out.mkdir(parents=True, exist_ok=True)
    images: Entries = []
    annotations = []
    for number, (file, picture) in enumerate(zip(files, pictures, strict=True)):
        shutil.copyfile(file, out / file.name)
        about = {"width": picture.width, "height": picture.height, "yaw_error": _YAW_ERROR}
        images.append({"id": number, "file_name": file.name, "yaw": float(yaws[number]), **about})
        for kind, box in zip(KIND_OF_PART, boxes[number] * np.tile(picture.size, 2), strict=True):
            if np.isfinite(box).all():
                bbox = [*box[:2], *sides(box)]
                annotations.append({"image_id": number, "category_id": kind, "bbox": bbox})
    write_coco(out, images, annotations, _CREDIT)


def _to_learn_from(dataset: Path) -> list[Path]:
    """Leave out every fifth vehicle, by which the set is scored, and most of the motorcycles."""
    vehicles = {file: file.stem.rpartition("_")[0] for file in sorted(dataset.glob("*.jpg"))}
    scored = set(sorted(set(vehicles.values()))[::5])
    files = [file for file, vehicle in vehicles.items() if vehicle not in scored]
    motorcycles = [file for file in files if file.name.startswith("motorcycle")]
    return [file for file in files if file not in motorcycles[_MOST_MOTORCYCLES:]]
