"""Recently uploaded images, so that a search by one has an address like any other."""

import threading
from typing import IO

from PIL import Image

from samecar.data.images import UnreadableImageError, load_rgb
from samecar.gallery.pictures import picture_id

MAX_BYTES = 32 * 2**20
_LONGEST_SIDE = 1024


class Uploads:
    """Held in memory alone. The oldest go once there are too many, or too many pixels."""

    def __init__(self, most_images: int = 1000, most_pixels: int = 64 * _LONGEST_SIDE**2) -> None:
        self._most_images, self._most_pixels = most_images, most_pixels
        self._images: dict[str, Image.Image] = {}
        # One at a time, since a small file can decode to hundreds of megabytes.
        self._adding = threading.Lock()

    def get(self, id: str) -> Image.Image | None:
        return self._images.get(id)

    def add(self, file: IO[bytes], name: str) -> str:
        """Decode an image, and return its ID."""
        with self._adding:
            try:
                image = load_rgb(file)
            except UnreadableImageError as error:
                raise UnreadableImageError(name, error.reason) from error
            image.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
            id = picture_id(image)
            # A new dictionary, so that readers need no lock.
            held = {key: other for key, other in self._images.items() if key != id} | {id: image}
            pixels = sum(each.width * each.height for each in held.values())
            while len(held) > self._most_images or pixels > self._most_pixels:
                oldest = held.pop(next(iter(held)))
                pixels -= oldest.width * oldest.height
            self._images = held
        return id
