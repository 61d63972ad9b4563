"""From what a caller passes to `Model.embed` to square RGB crops."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from samecar.arrays import Ints, Pixels
from samecar.data.images import ImageLike, Images, listed, load_rgb, to_square
from samecar.errors import InputError
from samecar.threads import in_threads, spans

_PIXELS_A_BATCH = 384 * 128 * 128
_DECODING_THREADS = 8


def crops_a_batch(size: int) -> int:
    """Return how many crops of this size to hold at once."""
    return max(1, _PIXELS_A_BATCH // size**2)


def square_batches(
    images: Images, boxes: ArrayLike | None, bgr: bool, size: int
) -> Iterator[Pixels]:
    """Yield the crops in batches. Each is shrunk as it is decoded, which bounds the memory."""

    def square(image: Any) -> Pixels:
        pixels = to_square(load_rgb(image), size)
        # Files and PIL images know their own order of colours.
        return pixels[..., ::-1] if bgr and isinstance(image, np.ndarray) else pixels

    count = crops_a_batch(size)
    if boxes is None and isinstance(images, Iterator) and not hasattr(images, "read"):
        # One at a time, since a generator may reuse its frame.
        while batch := list(map(square, islice(images, count))):
            yield np.stack(batch)
        return
    sources = listed(images) if boxes is None else cut_boxes(listed(images), boxes)
    for span in spans(len(sources), count):
        yield np.stack(in_threads(square, sources[span], _DECODING_THREADS, uses_blas=False))


def cut_boxes(frames: list[ImageLike], boxes: ArrayLike) -> list[ImageLike]:
    """Return what each box holds of the one frame."""
    if len(frames) != 1:
        raise InputError(f"boxes= goes with one frame, and {len(frames)} images were given.")
    if isinstance(frame := frames[0], np.ndarray) and frame.ndim > 1:
        corners = _corners(boxes, frame.shape[1], frame.shape[0])
        return [frame[top:bottom, left:right] for left, top, right, bottom in corners]
    picture = load_rgb(frame)
    return list(map(picture.crop, _corners(boxes, *picture.size).tolist()))


def _corners(boxes: ArrayLike, width: int, height: int) -> Ints:
    """Round boxes to whole pixels, and clip them to the frame."""
    form = "boxes must be rows of left, top, right, bottom, in pixels"
    try:
        given = np.atleast_2d(np.asarray(boxes, np.float64))
    except (TypeError, ValueError) as error:
        raise InputError(f"{form}: {error}") from error
    if not given.size:
        return np.empty((0, 4), np.int64)
    if given.shape[1:] != (4,):
        raise InputError(f"{form}. These have the shape {given.shape}.")
    if not np.isfinite(given).all():
        raise InputError(f"{form}. These hold NaN or infinity.")
    if np.abs(given).max() < 2 < min(width, height):
        raise InputError(f"{form}. These look like fractions of the frame: scale them.")
    corners = given.round().clip(0, [width, height] * 2).astype(np.int64)
    if (is_empty := (corners[:, 2:] <= corners[:, :2]).any(axis=1)).any():
        raise InputError(
            f"{form}. {given[is_empty][0].tolist()} holds nothing of a {width} x {height} frame."
        )
    return corners
