"""The Car Parts photographs of Pasupa et al. (2021), as crops with boxes and a rough yaw."""

import json
import math
from collections import defaultdict
from pathlib import Path

import numpy as np

from samecar.arrays import Doubles
from samecar.data.boxes import areas, centres, sides
from samecar.data.images import load_rgb
from samecar.viewpoint.datasets import Entries, write_coco

_CREDIT = (
    "Car Parts, photographs labelled by K. Pasupa, P. Kittiworapanya, N. Hongngern and "
    "K. Woraratpanya (Complex & Intelligent Systems, 2021), from "
    "github.com/dsmlr/Car-Parts-Segmentation. Published for research, with no licence stated. "
    "Its yaws are samecar's estimates from its boxes."
)
_YAW_ERROR = 12
_DOORS_TO_WIDTH = 1.15
# From four metres away, a car turns about this many degrees before its side comes into view.
_HIDDEN_TURN = 13

Parts = dict[str, list[Doubles]]
"""The corners of one photograph's boxes, by the data set's own class names."""


def crop_car_parts(dataset: Path, out: Path) -> None:
    """Cut each photograph down to its car, and keep the parts of the end that faces us."""
    out.mkdir(parents=True, exist_ok=True)
    images: Entries = []
    annotations = []
    for file, parts in _photographs(dataset):
        if not _named(parts, "bumper"):
            continue
        picture, yaw, name = load_rgb(file), estimate_yaw(parts), f"{len(images):03}.png"
        car = _hull(_named(parts, ""))
        # The roof is no part, so the top needs more room.
        margins = np.tile(sides(car), 2) * (-0.04, -0.1, 0.04, 0.05)
        frame = (car + margins).clip(0, np.tile(picture.size, 2)).round()
        crop = picture.crop(tuple(frame))
        crop.save(out / name, compress_level=1)
        end = "front" if math.cos(math.radians(yaw)) > 0 else "back"
        for kind, words in enumerate([(end, "glass"), ("mirror",), (end, "light")]):
            for box in _named(parts, *words):
                bbox = [*(box[:2] - frame[:2]), *sides(box)]
                annotations.append({"image_id": len(images), "category_id": kind, "bbox": bbox})
        about = {"width": crop.width, "height": crop.height, "yaw": yaw, "yaw_error": _YAW_ERROR}
        images.append({"id": len(images), "file_name": name, **about})
    write_coco(out, images, annotations, _CREDIT)


def estimate_yaw(parts: Parts) -> float:
    """Judge the yaw from which end shows, and how wide the doors look beside it."""
    front = _named(parts, "front", "bumper") + _named(parts, "front", "light")
    back = _named(parts, "back", "bumper") + _named(parts, "back", "light")
    is_front = _area(front + _named(parts, "front_glass")) > _area(
        back + _named(parts, "back_glass")
    )
    if not (doors := _named(parts, "door")):
        return 0.0 if is_front else 180.0
    end = _hull((front if is_front else back) or _named(parts, "bumper"))
    side = _hull(doors)
    if side[0] < centres(end)[0] < side[2]:  # The doors of both sides show.
        return 0.0 if is_front else 180.0
    length = (side[2] - side[0]) / _DOORS_TO_WIDTH
    # A bumper wraps round its corner, so some of its width belongs to the side.
    width = max(end[2] - end[0] - 0.4 * length, 0)
    seen = math.atan2(length, width)
    turn = math.degrees(seen) + _HIDDEN_TURN * math.cos(seen)
    nose_points_left = (centres(end)[0] < centres(side)[0]) == is_front
    yaw = turn if is_front else 180 - turn
    return round(yaw if nose_points_left else 360 - yaw, 1)


def _photographs(dataset: Path) -> list[tuple[Path, Parts]]:
    found = []
    for folder in (dataset / "trainingset", dataset / "testset"):
        coco = json.loads((folder / "annotations.json").read_bytes())
        names = {each["id"]: each["name"] for each in coco["categories"]}
        parts: dict[int, Parts] = defaultdict(lambda: defaultdict(list))
        for each in coco["annotations"]:
            left, top, width, height = each["bbox"]
            box = np.array([left, top, left + width, top + height], float)
            parts[each["image_id"]][names[each["category_id"]]].append(box)
        found += [(folder / each["path"], parts[each["id"]]) for each in coco["images"]]
    return found


def _named(parts: Parts, *words: str) -> list[Doubles]:
    return [box for name in parts if all(word in name for word in words) for box in parts[name]]


def _hull(boxes: list[Doubles]) -> Doubles:
    return np.concatenate([np.min(boxes, 0)[:2], np.max(boxes, 0)[2:]])


def _area(boxes: list[Doubles]) -> float:
    return float(sum(map(areas, boxes)))
