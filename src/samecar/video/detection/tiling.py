"""How a frame is shown to the large detector: whole, and in tiles where it is crowded."""

from dataclasses import replace
from itertools import product
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from samecar.data.boxes import areas, sides
from samecar.video.detection.boxes import CLASSES, CONFIDENT, UNNAMED, Detections
from samecar.video.frames import Frame, Size
from samecar.video.shots import SMALLEST_SIDE

if TYPE_CHECKING:
    from samecar.video.detection.teacher import Teacher

TEACHER_PIXELS = 960 * 540
_CROWD = 25
_ZOOM, _TILE = 1.5, 0.6
_CUT_PIXELS = 6
_SURE = 0.9


def shrunk(size: Size, pixels: float) -> Size:
    """Return a size of the same shape with about this many pixels, unless it has fewer."""
    scale = min(1, (pixels / (size[0] * size[1])) ** 0.5)
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def detect_whole(teacher: "Teacher", frame: Frame) -> Detections:
    """Run the detector once."""
    size = shrunk(frame.size, TEACHER_PIXELS)
    return teacher.detect(frame.rgb(size)).resized(size, frame.size)


def detect_tiled(teacher: "Teacher", frame: Frame) -> Detections:
    """Add four enlarged tiles if the frame is crowded, since DETR then misses even near cars."""
    whole = detect_whole(teacher, frame)
    if len(whole) < _CROWD:
        return whole
    size = (_ZOOM * np.array(shrunk(frame.size, TEACHER_PIXELS))).astype(int)
    image, tile = frame.rgb(tuple(size.tolist())), (_TILE * size).astype(int)
    # What is larger than the tiles' overlap may be whole in none of them.
    is_large = (sides(whole.boxes) > 0.85 * (2 * _TILE - 1) * np.array(frame.size)).any(1)
    parts = [whole[is_large | (whole.scores > _SURE)]]
    for left, top in product(*((0, last) for last in size - tile)):
        edges = np.array([left, top, left + tile[0], top + tile[1]])
        found = teacher.detect(image[top : edges[3], left : edges[2]])
        found = replace(found, boxes=found.boxes + np.array([left, top, left, top]))
        is_cut = (abs(found.boxes - edges) < _CUT_PIXELS) & (edges != [0, 0, *size])
        parts.append(found[~is_cut.any(1)].resized(size, frame.size))
    return Detections.concatenate(parts).merged()


def detect_still(teacher: "Teacher", frame: Frame) -> Detections:
    """Return the confident boxes, largest first. With no motion to go by, each must be named."""
    found = detect_tiled(teacher, frame)
    found = found[(found.scores >= CONFIDENT) & (sides(found.boxes).min(1) >= SMALLEST_SIDE)]
    is_vehicle = found.labels != UNNAMED
    for row in np.flatnonzero(~is_vehicle):
        name = teacher.classify(Image.fromarray(frame.rgb()).crop(tuple(found.boxes[row])))
        if name in CLASSES:
            is_vehicle[row], found.labels[row] = True, CLASSES.index(name)
    found = found[is_vehicle]
    return found[np.argsort(-areas(found.boxes), kind="stable")]
