"""Recently uploaded images, held in memory so that a search by one has an address."""

import threading
import time
import weakref
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from io import BytesIO

from PIL import Image

from samecar.data.images import load_rgb
from samecar.errors import InputError
from samecar.gallery import Gallery, UnknownCropError
from samecar.gallery.pictures import picture_id

MAX_BYTES = 32 * 2**20
_LONGEST_SIDE = 1024
_POLL_SECONDS = 2.0


@dataclass
class Upload:
    """One image, shrunk if it was large."""

    id: str
    image: Image.Image
    file: bytes
    """What was sent, if the image was shrunk. A box is cut from that, at full resolution."""
    crop_id: str
    """The ID that the image has, or would have, as a stored crop."""
    sent_with: Sequence[str]
    """The IDs of all the images in its request."""
    frame: str | None
    """The ID of the upload that it was cut from."""
    stored_as: set[str] = field(default_factory=set)
    """Those of its two IDs that the gallery was last seen to have."""

    @property
    def size(self) -> int:
        return 4 * self.image.width * self.image.height + len(self.file)


class Uploads:
    """The oldest are forgotten first. An image that is removed from the gallery goes here too."""

    def __init__(self, gallery: Gallery, max_images: int = 1000, max_bytes: int = 2**28) -> None:
        self._gallery, self._max_images, self._max_bytes = gallery, max_images, max_bytes
        self._held: dict[str, Upload] = {}
        self._changing = threading.Lock()
        # One at a time, since a small file can decode to hundreds of megabytes.
        self._decoding = threading.Lock()
        self._poller: threading.Thread | None = None

    def get(self, id: str) -> Upload | None:
        self.sync([id])
        return self._held.get(id)

    def require(self, id: str) -> Upload:
        if (upload := self.get(id)) is None:
            raise UnknownCropError("That image is no longer held. Upload it again.")
        return upload

    def sync(self, ids: Collection[str] | None = None) -> None:
        """Note which of these uploads, or of all, the gallery has. Forget those it has lost."""
        with self._changing:
            uploads = [self._held[id] for id in ids or self._held if id in self._held]
            if not (names := {id for each in uploads for id in (each.id, each.crop_id)}):
                return
            stored = names.difference(self._gallery.missing(names))
            for upload in uploads:
                if upload.stored_as - stored:
                    self._held.pop(upload.id, None)
                    self._held.pop(upload.frame or "", None)  # It shows the same vehicle.
                upload.stored_as = stored & {upload.id, upload.crop_id}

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
            return self._hold(part, b"", [], upload.id)

    def _hold(
        self, image: Image.Image, file: bytes, sent_with: list[str], frame: str | None = None
    ) -> str:
        id = crop_id = picture_id(image)
        if is_large := max(image.size) > _LONGEST_SIDE:
            image.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
            id = picture_id(image)
        with self._changing:
            self._held.pop(id, None)
            self._held[id] = Upload(id, image, file * is_large, crop_id, sent_with, frame)
            size = sum(each.size for each in self._held.values())
            while len(self._held) > self._max_images or size > self._max_bytes:
                size -= self._held.pop(next(iter(self._held))).size
            if self._poller is None:
                sync = weakref.WeakMethod(self.sync)
                self._poller = threading.Thread(target=_poll, args=[sync], daemon=True)
                self._poller.start()
        self.sync([id])
        return id


def _poll(sync: "weakref.WeakMethod[Callable[[], None]]") -> None:
    """Another process may remove an image that no request asks for again."""
    while check := sync():
        with suppress(InputError):  # Requests will report a gallery that cannot be read.
            check()
        del check  # So that this thread does not keep a discarded application alive.
        time.sleep(_POLL_SECONDS)
