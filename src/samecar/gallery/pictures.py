"""An image's ID, and the small copy of it that a gallery keeps."""

import base64
import hashlib
from collections.abc import Iterable, Iterator
from io import BytesIO
from os import PathLike
from pathlib import Path
from sqlite3 import Connection
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from samecar.data.images import Images, listed, load_rgb
from samecar.gallery.database import column
from samecar.gallery.filters import one_of
from samecar.gallery.records import UnknownCropError
from samecar.model.pixels import cut_boxes

# Enough to embed the crop again once its file is gone.
_LONGEST_SIDE = 256
_QUALITY = 90


class Loaded(NamedTuple):
    """An RGB image, and its file if it has one."""

    image: Image.Image
    path: Path | None


def load_images(images: Images, boxes: ArrayLike | None, bgr: bool) -> Iterator[Loaded]:
    """Decode images one at a time. The arguments are those of `Model.embed`."""
    is_lazy = isinstance(images, Iterator) and not hasattr(images, "read")
    sources: Iterable[Any] = images if is_lazy else listed(images)  # type: ignore[assignment]
    for source in sources if boxes is None else cut_boxes(list(sources), boxes):
        image = load_rgb(source)
        if bgr and isinstance(source, np.ndarray):
            image = Image.merge("RGB", image.split()[::-1])
        yield Loaded(image, Path(source) if isinstance(source, str | PathLike) else None)


def picture_id(image: Image.Image) -> str:
    """Name an RGB image by its pixels, so that a file and its array get the same ID."""
    digest = hashlib.sha256(b"%dx%d " % image.size)
    digest.update(image.tobytes())
    return base64.b32encode(digest.digest()[:10]).decode().lower()


def picture_of(crop: str) -> str:
    """Return the ID of a crop's pixels, which other sightings may share."""
    return crop.partition("-")[0]


def to_thumbnail(image: Image.Image) -> bytes:
    """Encode a small JPEG, with none of the original's metadata."""
    scale = min(1, _LONGEST_SIDE / max(image.size))
    small = image.resize([max(1, round(side * scale)) for side in image.size])
    small.info = {}
    encoded = BytesIO()
    small.save(encoded, "JPEG", quality=_QUALITY)
    return encoded.getvalue()


def read_thumbnail(db: Connection, id: str) -> bytes:
    """Return the JPEG of a stored crop or a kept upload."""
    # A removed crop's thumbnail is erased a little after the crop itself.
    is_kept = " OR ".join(
        f"EXISTS (SELECT 1 FROM {t} WHERE id = p.id)" for t in ("crops", "uploads")
    )
    found = column(db, f"SELECT jpeg FROM thumbnails p WHERE {one_of('id', [id])} AND ({is_kept})")
    if not found:
        raise UnknownCropError.of([id])
    return found[0]
