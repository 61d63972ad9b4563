"""A vehicle's colour as one of a few everyday names."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

_HUE_ENDS = (15, 40, 70, 175, 262, 325)
_HUE_NAMES = ("red", "orange", "yellow", "green", "blue", "purple")
_SIDE = 16
# Below the roof and most of the windscreen, which show the sky.
_MIDDLE = np.array([0.15, 0.35, 0.85, 0.85])
_LEAST_SATURATION, _LEAST_CHROMA = 0.28, 0.08
# Glass, tyres and road are grey, so a colour need not cover most of a crop to be its paint.
_LEAST_COLOURED_SHARE = 0.2
_BLACK_BELOW, _WHITE_ABOVE = 0.33, 0.68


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
    # White paint is broken by dark windows, and black paint by the sky's reflection.
    dark, light = np.quantile(value, [0.45, 0.75])
    return "white" if light > _WHITE_ABOVE else "black" if dark < _BLACK_BELOW else "grey"
