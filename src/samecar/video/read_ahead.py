"""Decoding in a thread of its own, so that it goes on while the detector works."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

from samecar.video.frames import Frame

_BATCH = 8


def read_ahead(frames: Iterator[Frame]) -> Iterator[Frame]:
    """Yield the same frames, holding two small batches at most."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(list, islice(frames, _BATCH))
        while batch := coming.result():
            coming = pool.submit(list, islice(frames, _BATCH))
            yield from batch
