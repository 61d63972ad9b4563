"""Embed all the images of some data."""

from pathlib import Path

import numpy as np

from samecar import model as models
from samecar.arrays import Floats, Ints
from samecar.data.crops import Crops, Skipped
from samecar.data.read import read
from samecar.data.skipping import announce
from samecar.data.splits import choose
from samecar.data.streaming import stream
from samecar.progress import with_progress
from samecar.storage import check_out, replacing
from samecar.workflows.processes import processes

_BATCH = 256


def embed_crops(model: "models.Model", crops: Crops) -> tuple[Ints, Floats]:
    """Return the rows whose images can be read, and their embeddings."""
    rows: list[int] = []
    embeddings = np.empty((len(crops), model.dimension), np.float32)
    for batch in with_progress(stream(crops, _BATCH), "Embedding", -(-len(crops) // _BATCH)):
        embeddings[len(rows) : len(rows) + len(batch.rows)] = model.embed(batch.images)
        rows.extend(batch.rows)
    return np.array(rows, np.int64), embeddings[: len(rows)]


def embed(
    model: str, data: Path, out: Path, *, pattern: str | None = None, split: str | None = None
) -> int:
    """Write the arrays `paths` and `embeddings` to `out`, and return how many rows they have."""
    check_out(out, ".npz")
    crops = choose(read(data, pattern), split)
    out.parent.mkdir(parents=True, exist_ok=True)
    team = processes()
    share = np.arange(len(crops))[team.share(len(crops))]
    rows, embeddings = embed_crops(models.load(model), crops.take(share))
    rows, embeddings = team.concatenate(share[rows]), team.concatenate(embeddings)
    if team.is_first:
        # The other processes are silent, so their skips are told here.
        lost = np.setdiff1d(np.arange(len(share), len(crops)), rows)
        announce([Skipped(path, "unreadable") for path in crops.paths[lost]])
        with replacing(out) as partial, partial.open("wb") as file:
            np.savez(file, paths=crops.paths[rows].astype(str), embeddings=embeddings)
    return len(rows)
