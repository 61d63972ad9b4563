"""Each image decoded once, into a file on disk that training maps into memory."""

import hashlib
import shutil
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

import numpy as np
from filelock import FileLock
from pydantic import BaseModel

from samecar.arrays import Ints, Mask, Pixels, Texts
from samecar.data.crops import Crops, Skipped, texts
from samecar.data.images import load_rgb, to_square
from samecar.data.sampling import sample_of
from samecar.data.skipping import announce, refuse_too_many
from samecar.data.streaming import each_readable
from samecar.errors import InputError
from samecar.fingerprints import digest, file_digest
from samecar.progress import with_progress
from samecar.storage import read_record, replacing, write_record


@dataclass(frozen=True, eq=False)
class Decoded:
    """The readable images, sorted by digest so that their names and order cannot matter."""

    crops: Crops
    pixels: Pixels
    """N x size x size x 3, mapped read-only from disk."""
    shapes: Ints
    """N x 2: the width and height before resizing."""
    digests: Texts
    rows: Ints
    """Each row's place in the input."""

    @property
    def fingerprint(self) -> str:
        """A hash of the images and of how vehicle, camera and track group them."""
        return _hash(self.crops, self.digests)

    @property
    def time_fingerprint(self) -> str:
        """Apart from `fingerprint`, so that runs and translations that lack it still match."""
        return digest(None if self.crops.time is None else self.crops.time.tolist())


class _Contents(BaseModel):
    """What a file of pixels holds. It is written after that file, and so vouches for it."""

    format: int = 1
    shapes: list[tuple[int, int]]
    unreadable: dict[str, str]
    """The reason for each digest that was left out."""


def decode(crops: Crops, size: int, folder: Path, most: int | None = None) -> Decoded:
    """Decode into `folder`, unless they are there already. With `most`, only a random sample."""
    skipped: list[Skipped] = []
    rows, digests = _in_content_order(crops, skipped)
    sample = sample_of(len(rows), most)
    rows, digests = rows[sample], digests[sample]

    key = hashlib.sha256("".join(digests).encode()).hexdigest()[:16]
    path = folder / f"{key}-{size}.pixels"
    folder.mkdir(parents=True, exist_ok=True)
    # Processes of one run share the work: the first decodes, and the others wait and find it done.
    with FileLock(folder / ".decoding.lock"):
        contents = _stored(path, size) or _store(crops.take(rows), digests, path, size)

    readable = np.array([name not in contents.unreadable for name in digests], dtype=bool)
    skipped += [
        Skipped(crops.paths[row], contents.unreadable[name])
        for row, name in zip(rows[~readable], digests[~readable], strict=True)
    ]
    refuse_too_many(crops.root, skipped, len(crops))
    kept = replace(crops.take(rows[readable]), skipped=(*crops.skipped, *skipped))
    announce(kept.skipped)
    pixels = np.memmap(path, np.uint8, "r", shape=(len(kept), size, size, 3))
    shapes = np.array(contents.shapes, dtype=np.int64)
    return Decoded(kept, pixels, shapes, digests[readable], rows[readable])


def content_hash(crops: Crops, flags: Mask | None = None) -> str:
    """Hash the files, their labels, their times and a flag for each, without decoding any."""
    rows, digests = _in_content_order(crops, [])
    columns = [column[rows].tolist() for column in (crops.time, flags) if column is not None]
    return digest([_hash(crops.take(rows), digests), columns])


def _in_content_order(crops: Crops, skipped: list[Skipped]) -> tuple[Ints, Texts]:
    found = dict(with_progress(each_readable(crops, file_digest, skipped), "Reading", len(crops)))
    # These order only the copies of one image.
    ties = [c for c in (crops.camera, crops.track, crops.vehicle, crops.time) if c is not None]
    rows = sorted(found, key=lambda row: (found[row], *(column[row] for column in ties)))
    return np.array(rows, dtype=np.int64), texts(found[row] for row in rows)


def _hash(crops: Crops, digests: Texts) -> str:
    hasher = hashlib.sha256("".join(digests).encode())
    for groups in (crops.vehicle_codes(), crops.camera_codes(), crops.track_codes()):
        hasher.update(b"unknown" if groups is None else groups.astype("<i8").tobytes())
    return hasher.hexdigest()


def _stored(path: Path, size: int) -> _Contents | None:
    # The cache can be made again, so one that is damaged is as good as none.
    with suppress(OSError, InputError):
        contents = read_record(path.with_suffix(".json"), _Contents)
        if path.stat().st_size == len(contents.shapes) * size * size * 3:
            return contents
    return None


def _store(crops: Crops, digests: Texts, path: Path, size: int) -> _Contents:
    def shrink(file: IO[bytes]) -> tuple[tuple[int, int], Pixels]:
        image = load_rgb(file)
        return image.size, to_square(image, size)

    for left_by_a_kill in path.parent.glob(".partial-*.pixels"):
        left_by_a_kill.unlink()
    needed, free = len(crops) * size * size * 3, shutil.disk_usage(path.parent).free
    if needed > free:
        raise InputError(
            f"{path.parent}: the decoded images need {needed / 1e6:,.0f} MB, and the disk has "
            f"{free / 1e6:,.0f} MB free."
        )
    shapes = []
    skipped: list[Skipped] = []
    # Plain writes: through a memory map, a full disk would kill the process with SIGBUS.
    with replacing(path) as partial, partial.open("wb") as file:
        images = each_readable(crops, shrink, skipped)
        for _, (shape, pixels) in with_progress(images, "Decoding", len(crops)):
            shapes.append(shape)
            file.write(pixels.tobytes())
    digest_of = dict(zip(crops.paths, digests, strict=True))
    contents = _Contents(shapes=shapes, unreadable={digest_of[name]: why for name, why in skipped})
    write_record(path.with_suffix(".json"), contents)
    return contents
