"""From a file, a PIL image or an array to the pixels that a network sees."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path
from typing import IO

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from samecar.arrays import Pixels
from samecar.errors import InputError

ImageLike = str | PathLike[str] | IO[bytes] | Image.Image | Pixels
Images = ImageLike | Iterable[ImageLike]

MAX_PIXELS = 80_000_000
# Only these decoders see a file. Pillow has dozens more, and one of them runs Ghostscript.
FORMATS = ("JPEG", "PNG", "BMP", "GIF", "PPM", "WEBP", "TIFF")
_TOO_LARGE = f"over the limit of {MAX_PIXELS // 10**6} million pixels"
_ENDINGS = {"JPEG": b"\xff\xd9", "PNG": b"IEND\xaeB`\x82"}
_WHITE_LEVELS = {"I": 65535, "F": 1}


class UnreadableImageError(InputError):
    """An image cannot be decoded."""

    def __init__(self, name: object, reason: str) -> None:
        super().__init__(f"{name}: {reason}")
        self.reason = reason


def listed(images: Images) -> list[ImageLike]:
    """Make a list of one image or several. What is neither is left for `load_rgb` to refuse."""
    if isinstance(images, np.ndarray):
        is_stack = images.ndim == 4 or (images.ndim == 1 and images.dtype.kind in "OU")
        return list(images) if is_stack or images.shape == (0,) else [images]
    if isinstance(images, str | bytes) or hasattr(images, "read"):
        return [images]  # type: ignore[list-item]
    return list(images) if isinstance(images, Iterable) else [images]


def load_rgb(source: ImageLike) -> Image.Image:
    """Return the picture that a viewer shows, as RGB."""
    if isinstance(source, np.ndarray):
        source = _from_array(source)
    if isinstance(source, Image.Image):
        with _explained(getattr(source, "filename", None) or "The image"):
            _check_size(source)
            return _as_shown(source.copy())
    if isinstance(source, str | PathLike):
        with opened(Path(source)) as file:
            return load_rgb(file)
    if not hasattr(source, "read"):
        raise InputError(
            f"An image must be a path, a PIL image or a NumPy array, not {type(source).__name__}."
        )
    name = getattr(source, "name", None)
    with _explained(name if isinstance(name, str) else "The image"):
        return _as_shown(_read_header(source))


def to_square(image: Image.Image, size: int) -> Pixels:
    """Resize as training, evaluation and serving all do."""
    return np.asarray(image.resize((size, size), Image.Resampling.BILINEAR))


def check_image(path: Path) -> None:
    """Raise if a file is not a complete image. It is decoded only if its ends look wrong."""
    with opened(path) as file:
        image = _read_header(file)
        if ending := _ENDINGS.get(image.format or ""):
            file.seek(-len(ending), os.SEEK_END)
            if file.read() == ending:
                return
        image.load()


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    """Open an image's file. Any error in the block is reported as that image's."""
    with _explained(path), path.open("rb") as file:
        yield file


@contextmanager
def _explained(name: object) -> Iterator[None]:
    try:
        yield
    except (UnreadableImageError, MemoryError):
        raise
    except Exception as error:  # Pillow's decoders raise many kinds on damaged files.
        raise UnreadableImageError(name, _reason(error)) from error


def _reason(error: Exception) -> str:
    match error:
        case InputError():
            return str(error)
        case FileNotFoundError():
            return "missing"
        case UnidentifiedImageError():
            return "not an image in a format that samecar reads"
        case Image.DecompressionBombError():
            return _TOO_LARGE
        case OSError(strerror=str(cause)):
            return cause.lower()
    return "cut off or damaged"


def _read_header(file: IO[bytes]) -> Image.Image:
    if file.seek(0, os.SEEK_END) == 0:
        raise InputError("empty")
    file.seek(0)
    image = Image.open(file, formats=FORMATS)
    _check_size(image)
    return image


def _check_size(image: Image.Image) -> None:
    if not 0 < image.width * image.height <= MAX_PIXELS:
        raise InputError(_TOO_LARGE if image.width * image.height else "empty")


def _as_shown(image: Image.Image) -> Image.Image:
    image.load()
    with suppress(Exception):  # A viewer shows the picture even if its EXIF is damaged.
        ImageOps.exif_transpose(image, in_place=True)
    # Pillow would clip deep greys at 255, which turns a 16-bit picture white.
    if white := _WHITE_LEVELS.get(image.mode.partition(";")[0]):
        levels = np.asarray(image, dtype=np.float32) * (255 / white)
        image = Image.fromarray(np.nan_to_num(levels).round().clip(0, 255).astype(np.uint8))
    if image.has_transparency_data:
        paper = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(paper, image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")


def _from_array(array: np.ndarray) -> Image.Image:
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if not array.size or array.ndim < 2 or array.shape[2:] not in [(), (3,), (4,)]:
        raise InputError(
            f"An image array must be height x width x 3, in RGB order. This is {array.shape}."
        )
    if array.dtype != np.uint8:
        raise InputError(
            f"An image array must be uint8, from 0 to 255. This is {array.dtype}: scale it, "
            "then call .astype('uint8')."
        )
    return Image.fromarray(array)
