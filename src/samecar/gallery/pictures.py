"""An image's ID, and the small copy of it that a gallery keeps."""

import base64
import hashlib
from collections.abc import Iterable
from io import BytesIO
from os import PathLike

import numpy as np
from PIL import Image

from samecar.data.images import ImageLike

Images = ImageLike | Iterable[ImageLike]

# Enough to embed the crop again once its file is gone.
_LONGEST_SIDE = 256
_QUALITY = 90


def listed(images: Images) -> list[ImageLike]:
    """Make a list of one image or several."""
    if isinstance(images, np.ndarray):
        return list(images) if images.ndim == 4 else [images]
    if isinstance(images, str | PathLike) or hasattr(images, "read"):
        return [images]  # type: ignore[list-item]
    return list(images) if isinstance(images, Iterable) else [images]


def picture_id(image: Image.Image) -> str:
    """Name an RGB image by its pixels, so that a file and its array are the same crop."""
    digest = hashlib.sha256(b"%dx%d " % image.size + image.tobytes()).digest()
    return base64.b32encode(digest[:10]).decode().lower()


def to_thumbnail(image: Image.Image) -> bytes:
    """Encode a small JPEG, with none of the original's metadata."""
    scale = min(1, _LONGEST_SIDE / max(image.size))
    small = image.resize([max(1, round(side * scale)) for side in image.size])
    small.info = {}
    encoded = BytesIO()
    small.save(encoded, "JPEG", quality=_QUALITY)
    return encoded.getvalue()
