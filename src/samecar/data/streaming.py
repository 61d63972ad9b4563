"""Images read in order, ahead of their use, in threads and in bounded memory."""

import hashlib
import os
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import IO, TypeVar

import numpy as np
from PIL import Image

from samecar.arrays import Ints
from samecar.data.crops import Crops, Skipped
from samecar.data.images import UnreadableImageError, load_rgb, opened
from samecar.data.skipping import announce, refuse_too_many

Result = TypeVar("Result")

_THREADS = min(8, os.cpu_count() or 1)
_PIXELS_A_BATCH = 100_000_000


@dataclass(frozen=True)
class Batch:
    """Some images at full size, their rows in the input, and the files passed over on the way."""

    rows: Ints
    images: list[Image.Image]
    digests: list[str]
    skipped: tuple[Skipped, ...]


def stream(crops: Crops, batch: int = 256) -> Iterator[Batch]:
    """Yield the readable images in order. No batch is empty, and one of huge images is smaller."""
    announce(crops.skipped)
    batches = _batches(crops, batch)
    with ThreadPoolExecutor(1) as ahead:
        coming = ahead.submit(next, batches, None)
        while (ready := coming.result()) is not None:
            coming = ahead.submit(next, batches, None)
            yield ready


def digest(file: IO[bytes]) -> str:
    """Identify an image by its bytes."""
    return hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]


def each_readable(
    crops: Crops, work: Callable[[IO[bytes]], Result], skipped: list[Skipped]
) -> Iterator[tuple[int, Result]]:
    """Yield each row with what `work` makes of its file. Those that fail are added to `skipped`."""

    def attempt(row: int) -> Result:
        with opened(crops.root / crops.paths[row]) as file:
            return work(file)

    with ThreadPoolExecutor(_THREADS) as pool:
        pending: deque[Future[Result]] = deque()
        for row in range(len(crops)):
            coming = range(row + len(pending), min(row + 2 * _THREADS, len(crops)))
            pending.extend(pool.submit(attempt, later) for later in coming)
            try:
                yield row, pending.popleft().result()
            except UnreadableImageError as error:
                skipped.append(Skipped(crops.paths[row], error.reason))
                refuse_too_many(crops.root, skipped, len(crops))


def _batches(crops: Crops, size: int) -> Iterator[Batch]:
    skipped: list[Skipped] = []
    held: list[tuple[int, str, Image.Image]] = []
    pixels = reported = 0

    def pack() -> Batch:
        rows, digests, images = zip(*held, strict=True)
        return Batch(np.array(rows), list(images), list(digests), tuple(skipped[reported:]))

    for row, (name, image) in each_readable(crops, lambda f: (digest(f), load_rgb(f)), skipped):
        # A batch leaves only once another image has come, so the last one carries the last skips.
        if len(held) == size or pixels > _PIXELS_A_BATCH:
            yield pack()
            held, pixels, reported = [], 0, len(skipped)
        held.append((row, name, image))
        pixels += image.width * image.height
    announce(skipped)
    if held:
        yield pack()
