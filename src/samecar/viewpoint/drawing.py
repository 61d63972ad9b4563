"""Parts drawn on a picture."""

import numpy as np
from PIL import Image, ImageDraw

from samecar.arrays import Floats
from samecar.viewpoint.parts import KIND_OF_PART

_COLOURS = ("#00ff66", "#00d5ff", "#ffd500")


def draw_parts(picture: Image.Image, boxes: Floats) -> Image.Image:
    """Return a copy with the window in green, the mirrors in blue and the lights in yellow."""
    drawn = picture.convert("RGB")
    pen, width = ImageDraw.Draw(drawn), max(1, max(picture.size) // 100)
    for kind, box in zip(KIND_OF_PART, boxes * (np.tile(picture.size, 2) - 1), strict=True):
        if np.isfinite(box).all():
            pen.rectangle(box.round().tolist(), outline=_COLOURS[kind], width=width)
    return drawn
