"""Recently uploaded images, held in memory so that a search by one has an address."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from io import BytesIO

from PIL import Image

from samecar.data.images import load_rgb
from samecar.gallery import Gallery
from samecar.gallery.pictures import picture_id

MAX_BYTES = 32 * 2**20
_LONGEST_SIDE = 1024


@dataclass
class Upload:
    """One image, shrunk if it was large."""

    image: Image.Image
    file: bytes
    """What was sent, if the image was shrunk. A box is cut from that, at full resolution."""
    crop_id: str
    """The ID that the image has, or would have, as a stored crop."""
    was_stored: bool = False
    sent_with: Sequence[str] = field(default_factory=list)
    """The IDs of all the images in its request."""

    @property
    def size(self) -> int:
        return 4 * self.image.width * self.image.height + len(self.file)


class Uploads:
    """The oldest are forgotten first, and the copy of a stored crop goes when that is removed."""

    def __init__(self, gallery: Gallery, max_images: int = 1000, max_bytes: int = 2**28) -> None:
        self._gallery, self._max_images, self._max_bytes = gallery, max_images, max_bytes
        self._held: dict[str, Upload] = {}
        self._changing = threading.Lock()
        # One at a time, since a small file can decode to hundreds of megabytes.
        self._decoding = threading.Lock()

    def get(self, id: str) -> Upload | None:
        if (upload := self._held.get(id)) is None:
            return None
        if upload.crop_id in self._gallery:
            upload.was_stored = True
        elif upload.was_stored:
            with self._changing:
                self._held.pop(id, None)
            return None
        return upload

    def add(self, files: Sequence[BytesIO]) -> list[str]:
        """Decode the images of one request, and return their IDs."""
        ids: list[str] = []
        for file in files:
            with self._decoding:
                ids.append(self._hold(load_rgb(file), file.getvalue(), ids))
        return list(dict.fromkeys(ids))

    def cut(self, upload: Upload, box: Sequence[float]) -> str:
        """Hold part of an upload as a new one. The box is left, top, right, bottom, from 0 to 1."""
        with self._decoding:
            whole = load_rgb(BytesIO(upload.file)) if upload.file else upload.image
            left, top, right, bottom = (
                round(edge * side) for edge, side in zip(box, whole.size * 2, strict=True)
            )
            part = whole.crop((left, top, max(right, left + 1), max(bottom, top + 1)))
            return self._hold(part, b"", [])

    def _hold(self, image: Image.Image, file: bytes, sent_with: list[str]) -> str:
        id = crop_id = picture_id(image)
        if is_large := max(image.size) > _LONGEST_SIDE:
            image.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
            id = picture_id(image)
        was_stored = crop_id in self._gallery
        with self._changing:
            self._held.pop(id, None)
            self._held[id] = Upload(image, file * is_large, crop_id, was_stored, sent_with)
            size = sum(each.size for each in self._held.values())
            while len(self._held) > self._max_images or size > self._max_bytes:
                size -= self._held.pop(next(iter(self._held))).size
        return id
