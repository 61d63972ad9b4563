"""Embed all the images of some data."""

from itertools import islice
from pathlib import Path
from typing import IO

import numpy as np

from samecar.arrays import Floats, Ints, Pixels
from samecar.data.crops import Crops, Skipped
from samecar.data.images import load_rgb, to_square
from samecar.data.read import read
from samecar.data.skipping import announce
from samecar.data.splits import choose
from samecar.data.streaming import each_readable
from samecar.model import Model, load
from samecar.model.pixels import crops_a_batch
from samecar.outputs import check_output
from samecar.progress import with_progress
from samecar.storage import replacing
from samecar.workflows.processes import processes


def embed_crops(model: Model, crops: Crops) -> tuple[Ints, Floats]:
    """Return the rows whose images can be read, and their embeddings."""

    def square(file: IO[bytes]) -> Pixels:
        return to_square(load_rgb(file), model.size)

    announce(crops.skipped)
    skipped: list[Skipped] = []
    squares = with_progress(each_readable(crops, square, skipped), "Embedding", len(crops))
    rows: list[int] = []
    embeddings = np.empty((len(crops), model.dimension), np.float32)
    while batch := dict(islice(squares, crops_a_batch(model.size))):
        found = model.embed_pixels(np.stack(list(batch.values())))
        embeddings[len(rows) : len(rows) + len(batch)] = found
        rows.extend(batch)
    announce(skipped)
    return np.array(rows, np.int64), embeddings[: len(rows)]


def embed(
    model: str,
    data: Path,
    out: Path,
    *,
    pattern: str | None = None,
    split: str | None = None,
    device: str | None = None,
) -> int:
    """Write the arrays `paths` and `embeddings` to `out`, and return how many rows they have."""
    check_output(out, suffix=".npz", inputs=[model, data])
    crops = choose(read(data, pattern), split)
    team = processes()
    share = np.arange(len(crops))[team.share(len(crops))]
    rows, embeddings = embed_crops(load(model, device), crops.take(share))
    rows, embeddings = team.concatenate(share[rows]), team.concatenate(embeddings)
    if team.is_first:
        # The other processes are silent, so their skips are told here.
        lost = np.setdiff1d(np.arange(len(share), len(crops)), rows)
        announce([Skipped(path, "unreadable") for path in crops.paths[lost]])
        with replacing(out) as partial, partial.open("wb") as file:
            np.savez(file, paths=crops.paths[rows].astype(str), embeddings=embeddings)
    return len(rows)
