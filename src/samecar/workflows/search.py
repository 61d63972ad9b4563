"""Searching a gallery by image files, which may be crops or whole frames."""

import re
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

import numpy as np
from PIL import Image

from samecar.data.boxes import areas
from samecar.data.images import load_rgb
from samecar.errors import InputError, MissingExtraError
from samecar.gallery import Gallery, Hit
from samecar.gallery.pictures import load_images
from samecar.gallery.searching import Scope
from samecar.progress import say

if TYPE_CHECKING:
    from samecar.video.detection import Detector

WHOLE = "whole"

# Smaller images are taken for crops, and are spared the seconds that the detector takes to load.
_SMALLEST_FRAME = (352, 640)
_FILLS_A_CROP = 0.4


def search(
    folder: Path,
    files: list[Path],
    *,
    camera: str | None = None,
    time: str | None = None,
    box: str | None = None,
    device: str | None = None,
    **scope: Unpack[Scope],
) -> list[Hit]:
    """Search for the one vehicle in some images.

    `box` is the vehicle's left,top,right,bottom in the one image, or "whole" for no detection.
    """
    gallery, images = Gallery(folder, device=device), [load_rgb(file) for file in files]
    boxes = None if box in (None, WHOLE) else _parse_box(str(box))
    for index, (file, image) in enumerate(zip(files, images, strict=True)):
        shorter, longer = sorted(image.size)
        is_large = shorter >= _SMALLEST_FRAME[0] and longer >= _SMALLEST_FRAME[1]
        if box is None and is_large and gallery.id_of(image) not in gallery:
            images[index] = _vehicle_in(image, file, device)
    return gallery.search(images, camera=camera, time=time, boxes=boxes, **scope)


def _parse_box(text: str) -> list[float]:
    cells = re.split(r"[,\s]+", text.strip(" []()"))
    if len(cells) != 4 or not all(re.fullmatch(r"-?\d+(\.\d*)?", cell) for cell in cells):
        raise InputError(f"--box is LEFT,TOP,RIGHT,BOTTOM in pixels, or {WHOLE}, not {text!r}.")
    return list(map(float, cells))


def _vehicle_in(frame: Image.Image, file: Path, device: str | None) -> Image.Image:
    """Cut out the one vehicle in a frame. A large crop stays as it is."""
    try:
        found = _detector(device).find(np.asarray(frame))
    except (MissingExtraError, InputError) as error:
        say(f"{file} is searched as one crop, since vehicles cannot be looked for in it. {error}")
        return frame
    if not len(boxes := found.boxes.round().astype(int)):
        say(f"No vehicle stands out in {file}, so it is searched as one crop.")
        return frame
    if areas(boxes[0]) >= _FILLS_A_CROP * frame.width * frame.height:
        return frame
    options = [
        f"--box {','.join(map(str, corners))}  ({kind})"
        for corners, kind in zip(boxes, found.classes, strict=True)
    ]
    if len(options) > 1:
        question = f"{file} shows {len(options)} vehicles. Say which. They are, largest first:"
        raise InputError("\n  ".join([question, *options]))
    say(f"Searching for the one vehicle in {file}: {options[0]}")
    return next(load_images(frame, boxes, False)).image


@cache
def _detector(device: str | None) -> "Detector":
    from samecar.video.detection import Detector

    return Detector(device=device)
