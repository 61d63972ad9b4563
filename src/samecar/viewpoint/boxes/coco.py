"""COCO JSON: images, categories, and boxes as left, top, width and height in pixels."""

import json
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, NonNegativeFloat, PositiveFloat, ValidationError

from samecar.data.tables import read_lines
from samecar.errors import InputError, some
from samecar.viewpoint.boxes.records import Annotated, BoxFile, kinds_of
from samecar.viewpoint.parts import Box


class _Entry(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True)


class _Image(_Entry):
    id: str
    file_name: str
    width: PositiveFloat
    height: PositiveFloat
    yaw: float | None = None
    yaw_error: NonNegativeFloat = 0.0


class _Category(_Entry):
    id: str
    name: str


class _Annotation(_Entry):
    image_id: str
    category_id: str
    bbox: tuple[float, float, NonNegativeFloat, NonNegativeFloat]
    score: float = 1.0


class _Coco(_Entry):
    images: list[_Image]
    categories: list[_Category]
    annotations: list[_Annotation]
    info: Any = None


def read_coco(path: Path) -> BoxFile:
    """Read the boxes, and each image's `yaw` where it has one."""
    coco = _parse(path)
    images = {image.id: image for image in coco.images}
    if len(images) < len(coco.images):
        raise InputError(f"{path}: two of its images have the same id.")
    if strays := dict.fromkeys(a.image_id for a in coco.annotations if a.image_id not in images):
        raise InputError(f"{path} has boxes for image ids that it does not list: {some(strays)}.")
    if coco.annotations and all(max(each.bbox) <= 1 for each in coco.annotations):
        raise InputError(f"{path}: its boxes run from 0 to 1, and COCO's are in pixels.")

    names = {category.id: category.name for category in coco.categories}
    classes = [names.get(each.category_id, each.category_id) for each in coco.annotations]
    kinds = kinds_of(classes, path)
    found = {k: Annotated(v.file_name, [], v.yaw, v.yaw_error) for k, v in images.items()}
    for name, each in zip(classes, coco.annotations, strict=True):
        corners = _corners(each, images[each.image_id], path)
        found[each.image_id].boxes.append(Box(kinds[name], corners, each.score))
    credit = coco.info.get("description") if isinstance(coco.info, dict) else None
    return BoxFile(path, list(found.values()), str(credit or ""))


def _parse(path: Path) -> _Coco:
    try:
        fields = json.loads("".join(read_lines(path)))
    except json.JSONDecodeError as error:
        raise InputError(f"{path} is not JSON: {error}.") from error
    if not isinstance(fields, dict):
        raise InputError(
            f"{path} names no images or classes. Put its list under 'annotations' in a COCO "
            "file that also has 'images' and 'categories'."
        )
    try:
        return _Coco.model_validate(fields)
    except ValidationError as error:
        problems = (f"{'.'.join(map(str, p['loc']))}: {p['msg']}" for p in error.errors())
        raise InputError(f"{path} is not COCO. {some(problems, 3)}.") from error


def _corners(box: _Annotation, image: _Image, path: Path) -> tuple[float, float, float, float]:
    left, top, width, height = box.bbox
    if not (0 <= left + width / 2 <= image.width and 0 <= top + height / 2 <= image.height):
        raise InputError(
            f"{path}: the box {list(box.bbox)} lies outside {image.file_name}. "
            "A COCO box is left, top, width and height, in the crop's own pixels."
        )
    right, bottom = left + width, top + height
    return left / image.width, top / image.height, right / image.width, bottom / image.height
