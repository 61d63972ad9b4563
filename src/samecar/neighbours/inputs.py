"""Features and IDs as callers have them, made into the arrays that the searches take."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from samecar.arrays import Floats, Ints
from samecar.data.crops import codes
from samecar.errors import InputError, some
from samecar.wording import plural

Features = Any
"""One row an image: a NumPy array or torch tensor of any float type and any row length."""
Ids = Iterable[Hashable]
"""One ID an image. None, NaN, "" and the number -1 mean unknown."""


def as_rows(features: Features, name: str) -> Floats:
    """Return float32 rows, with no copy if they are that already."""
    if hasattr(features, "detach"):
        features = features.detach().cpu().float().numpy()
    rows = np.ascontiguousarray(features, dtype=np.float32)
    if rows.ndim != 2 or rows.shape[1] == 0:
        raise InputError(f"{name} must have one row an image, but their shape is {rows.shape}.")
    broken = np.flatnonzero(~np.isfinite(np.einsum("ij,ij->i", rows, rows)))
    if len(broken):
        raise InputError(f"{name} hold NaN, infinite or overflowing values in row {some(broken)}.")
    return rows


def as_pair(queries: Features, gallery: Features) -> tuple[Floats, Floats]:
    """Return queries and a gallery that can be compared."""
    queries, gallery = as_rows(queries, "queries"), as_rows(gallery, "gallery features")
    if queries.shape[1] != gallery.shape[1]:
        raise InputError(
            f"queries have {queries.shape[1]} channels and the gallery has {gallery.shape[1]}. "
            "Embed both with the same model."
        )
    return queries, gallery


def as_keys(ids: Ids | None, count: int, name: str) -> list[Hashable | None]:
    """Return one plain Python value a row, with None for each that is unknown."""
    if ids is None:
        return [None] * count
    keys = [_plain(key) for key in _plain(ids)]
    if len(keys) != count:
        entries = plural(len(keys), "entry", "entries")
        raise InputError(f"{name} has {entries} for {plural(count, 'row')} of features.")
    return [None if key in ("", -1) or key != key else key for key in keys]


def as_codes(ids: Ids | None, count: int, name: str) -> Ints:
    """Number the IDs from 0, with -1 for each that is unknown."""
    return codes(as_keys(ids, count, name))


def _plain(value: Any) -> Any:
    # A tensor hashes by its address, so two tensors of one number would be two IDs.
    return value.tolist() if hasattr(value, "tolist") else value
