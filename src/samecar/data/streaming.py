"""Images read in order, ahead of their use, in threads and in bounded memory."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import IO, NamedTuple, TypeVar

import numpy as np
from PIL import Image

from samecar.arrays import Ints
from samecar.data.crops import Crops, Skipped
from samecar.data.images import UnreadableImageError, load_rgb, opened
from samecar.data.skipping import announce, refuse_too_many

Item = TypeVar("Item")

_THREADS = min(8, os.cpu_count() or 1)
_PIXELS_A_BATCH = 100_000_000


class Batch(NamedTuple):
    """Some images at full size, and their rows in the input."""

    rows: Ints
    images: list[Image.Image]


def stream(crops: Crops, batch: int = 256) -> Iterator[Batch]:
    """Yield the readable images in order. No batch is empty, and one of huge images is smaller."""
    announce(crops.skipped)
    skipped: list[Skipped] = []
    readable = each_readable(crops, load_rgb, skipped)
    for some in read_ahead(in_batches(readable, batch, _PIXELS_A_BATCH)):
        rows, images = zip(*some, strict=True)
        yield Batch(np.array(rows), list(images))
    announce(skipped)


def read_ahead(items: Iterator[Item], count: int = 1) -> Iterator[Item]:
    """Yield the same items, while a thread makes the next `count` of them."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(list, islice(items, count))
        while ready := coming.result():
            coming = pool.submit(list, islice(items, count))
            yield from ready


def in_batches(
    images: Iterable[tuple[Item, Image.Image]], size: int, most_pixels: int
) -> Iterator[list[tuple[Item, Image.Image]]]:
    """Group keyed images. A batch ends at `size` of them, or once it has over `most_pixels`."""
    batch, pixels = [], 0
    for key, image in images:
        batch.append((key, image))
        pixels += image.width * image.height
        if len(batch) == size or pixels > most_pixels:
            yield batch
            batch, pixels = [], 0
    if batch:
        yield batch


def each_readable(
    crops: Crops, work: Callable[[IO[bytes]], Item], skipped: list[Skipped]
) -> Iterator[tuple[int, Item]]:
    """Yield each row with what `work` makes of its file. Those that fail are added to `skipped`."""

    def attempt(row: int) -> Item:
        with opened(crops.root / crops.paths[row]) as file:
            return work(file)

    with ThreadPoolExecutor(_THREADS) as pool:
        pending: deque[Future[Item]] = deque()
        for row in range(len(crops)):
            coming = range(row + len(pending), min(row + 2 * _THREADS, len(crops)))
            pending.extend(pool.submit(attempt, later) for later in coming)
            try:
                yield row, pending.popleft().result()
            except UnreadableImageError as error:
                skipped.append(Skipped(crops.paths[row], error.reason))
                refuse_too_many(crops.root, skipped, len(crops))
