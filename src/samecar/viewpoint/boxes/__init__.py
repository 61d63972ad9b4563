"""Users' own boxes, as YOLO text or COCO JSON."""

from pathlib import Path

from samecar.arrays import Floats
from samecar.data.crops import Crops
from samecar.errors import InputError
from samecar.viewpoint.boxes.coco import read_coco
from samecar.viewpoint.boxes.matching import match_rows
from samecar.viewpoint.boxes.records import BoxFile
from samecar.viewpoint.boxes.yolo import read_yolo
from samecar.viewpoint.parts import best_parts, no_parts

__all__ = ["BoxFile", "match_rows", "open_boxes", "read_boxes"]


def open_boxes(path: Path) -> BoxFile:
    """Read a COCO file, a folder of YOLO files, or one YOLO file."""
    path = path.expanduser()
    if not path.exists():
        raise InputError(f"{path}: there is no such folder or file.")
    file = read_coco(path) if path.suffix.lower() == ".json" else read_yolo(path)
    if not any(image.boxes for image in file.images):
        raise InputError(f"{path} holds no boxes.")
    return file


def read_boxes(path: Path, crops: Crops, *, allow_others: bool = False) -> Floats:
    """Return the five parts of each crop. No image is opened, so this is also a quick check.

    A crop that the file leaves out has no parts. An image that `crops` lacks is an error,
    unless `allow_others`.
    """
    file, parts = open_boxes(path), no_parts(len(crops))
    for row, image in match_rows(file, crops, allow_others=allow_others).items():
        parts[row] = best_parts(image.boxes)
    return parts
