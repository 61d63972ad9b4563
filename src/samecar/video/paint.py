"""A vehicle's colour as one of a few everyday names."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

COLOURS = ("black", "grey", "white", "red", "orange", "yellow", "green", "blue", "purple")
_HUE_ENDS = (15, 40, 70, 175, 262, 325)
_HUE_NAMES = ("red", "orange", "yellow", "green", "blue", "purple", "red")
_SIDE = 16
_MIDDLE = np.array([0.18, 0.15, 0.82, 0.85])
_LEAST_SATURATION, _LEAST_CHROMA = 0.33, 0.12
# Glass, tyres and road are grey, so a colour need not cover most of a crop to be its paint.
_LEAST_COLOURED_SHARE = 0.25
_BLACK_BELOW, _WHITE_ABOVE = 0.36, 0.72


def paint_colour(crops: Sequence[Image.Image]) -> str:
    """Name the commonest strong hue in the middle of the crops, or else their shade of grey."""
    middles = [
        crop.resize((_SIDE, _SIDE), Image.Resampling.BOX, tuple(_MIDDLE * (crop.size * 2)))
        for crop in crops
    ]
    pixels = np.concatenate([np.asarray(each.convert("HSV")).reshape(-1, 3) for each in middles])
    hue, saturation, value = pixels.T / 255
    is_coloured = (saturation > _LEAST_SATURATION) & (saturation * value > _LEAST_CHROMA)
    bins = np.searchsorted(_HUE_ENDS, 360 * hue[is_coloured]) % len(_HUE_ENDS)
    votes = np.bincount(bins, minlength=1)
    if votes.max() >= _LEAST_COLOURED_SHARE * len(pixels):
        return _HUE_NAMES[votes.argmax()]
    # Windows are darker than any paint but black.
    shade = np.quantile(value, 0.65)
    return "black" if shade < _BLACK_BELOW else "white" if shade > _WHITE_ABOVE else "grey"
