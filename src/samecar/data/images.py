"""From a file, a PIL image or an array to the pixels that a network sees."""

from os import PathLike
from typing import IO

import numpy as np
from PIL import Image, ImageOps

from samecar.arrays import Pixels
from samecar.errors import InputError

ImageLike = str | PathLike[str] | IO[bytes] | Image.Image | Pixels


class UnreadableImageError(InputError):
    """An image cannot be decoded."""

    def __init__(self, name: object, reason: str) -> None:
        super().__init__(f"{name}: {reason}")
        self.reason = reason


def load_rgb(source: ImageLike) -> Image.Image:
    """Return the picture that a viewer shows, as RGB."""
    if isinstance(source, np.ndarray):
        return Image.fromarray(source).convert("RGB")
    if isinstance(source, Image.Image):
        return ImageOps.exif_transpose(source).convert("RGB")
    try:
        with Image.open(source) as image:
            return load_rgb(image)
    except OSError as error:
        raise UnreadableImageError(source, str(error)) from error


def to_square(image: Image.Image, size: int) -> Pixels:
    """Resize as training, evaluation and serving all do."""
    return np.asarray(image.resize((size, size), Image.Resampling.BILINEAR))
