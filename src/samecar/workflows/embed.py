"""Embed all the images of some data."""

import os
from pathlib import Path

import numpy as np

from samecar import model as models
from samecar.arrays import Floats, Ints
from samecar.data.crops import Crops
from samecar.data.read import read
from samecar.data.splits import choose
from samecar.data.streaming import stream
from samecar.errors import InputError
from samecar.progress import track
from samecar.storage import replacing

_BATCH = 256


def embed_crops(model: "models.Model", crops: Crops) -> tuple[Ints, Floats]:
    """Return the rows whose images can be read, and their embeddings."""
    rows: list[int] = []
    embeddings = np.empty((len(crops), model.dimension), np.float32)
    for batch in track(stream(crops, _BATCH), "Embedding", -(-len(crops) // _BATCH)):
        embeddings[len(rows) : len(rows) + len(batch.rows)] = model.embed(batch.images)
        rows.extend(batch.rows)
    return np.array(rows, np.int64), embeddings[: len(rows)]


def embed(
    model: str, data: Path, out: Path, *, pattern: str | None = None, split: str | None = None
) -> int:
    """Write the arrays `paths` and `embeddings` to `out`, and return how many rows they have."""
    if out.suffix.lower() != ".npz" or out.is_dir():
        raise InputError(f"{out}: --out must name a file that ends in .npz.")
    crops = choose(read(data, pattern), split)
    loaded = models.load(model)
    if "WORLD_SIZE" not in os.environ:
        with replacing(out) as partial:
            return _write(partial, crops, *embed_crops(loaded, crops))

    from samecar.engine.devices import Devices  # Only under torchrun, since Fabric loads slowly.

    devices = Devices()
    share = np.arange(len(crops))[devices.share(len(crops))]
    rows, embeddings = embed_crops(loaded, crops.take(share))
    rows, embeddings = devices.concatenate(share[rows]), devices.concatenate(embeddings)
    if devices.is_first:
        with replacing(out) as partial:
            _write(partial, crops, rows, embeddings)
    return len(rows)


def _write(path: Path, crops: Crops, rows: Ints, embeddings: Floats) -> int:
    with path.open("wb") as file:
        np.savez(file, paths=crops.paths[rows].astype(str), embeddings=embeddings)
    return len(rows)
