"""Keeping the table of tracks in step with the crops."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import chain, groupby
from sqlite3 import Connection
from typing import TypeVar

import numpy as np

from samecar.arrays import unit_rows
from samecar.data.tracks import MAX_GAP_SECONDS
from samecar.errors import InputError
from samecar.gallery.crops import CropRow, select_crops, span_of
from samecar.gallery.database import column
from samecar.gallery.filters import one_of
from samecar.gallery.vectors import VectorStore

Item = TypeVar("Item")

_TRACKS_AT_ONCE = 512
# A parked vehicle's track may have thousands of crops, and grow by one at a time.
_MOST_CROPS_AVERAGED = 128


def find_tracks(db: Connection, crop: CropRow) -> list[int]:
    """Return the tracks that a crop would continue, by the rule of `Crops.track_codes`."""
    if crop.track is None:
        return []
    start, end = crop.span
    found = column(
        db,
        "SELECT number FROM tracks INDEXED BY tracks_by_name "
        "WHERE track = ? AND camera IS ? AND recording IS ? "
        f"AND ifnull(max(start_time - ?, ? - end_time), 0) <= {MAX_GAP_SECONDS} ORDER BY number",
        *(crop.track, crop.camera, crop.recording, end, start),
    )
    # With no time, a crop cannot choose among the tracks that reuse its number.
    return [] if start is None and len(found) > 1 else found


def choose_track(db: Connection, crop: CropRow) -> tuple[int, list[int]]:
    """Return a crop's track, and any that were merged into it because the crop fills a gap.

    All of these must then be passed to `summarise`.
    """
    start, end = crop.span
    if not (found := find_tracks(db, crop)):
        cursor = db.execute(
            "INSERT INTO tracks (camera, recording, track, start_time, end_time, crop_count) "
            "VALUES (?, ?, ?, ?, ?, 0)",
            [crop.camera, crop.recording, crop.track, start, end],
        )
        return cursor.lastrowid or 0, []
    number, *merged = found
    spans = db.execute(f"SELECT start_time, end_time FROM tracks WHERE {one_of('number', found)}")
    whole = span_of(chain(*spans, crop.span))
    db.execute("UPDATE tracks SET start_time = ?, end_time = ? WHERE number = ?", [*whole, number])
    if merged:
        moving = one_of("track_number", merged)
        db.execute(f"UPDATE crops SET track_number = ? WHERE {moving}", [number])
        db.execute(f"UPDATE tracks SET track = NULL WHERE {one_of('number', merged)}")
    return number, merged


def summarise(db: Connection, vectors: VectorStore, numbers: Collection[int]) -> None:
    """Work out these tracks' rows afresh from their crops, and delete those that have none."""
    for some in chunks(sorted(numbers), _TRACKS_AT_ONCE):
        crops_of = _crops_of(db, some)
        db.execute(f"DELETE FROM tracks WHERE {one_of('number', set(some) - set(crops_of))}")
        db.executemany(
            "UPDATE tracks SET cover = ?, start_time = ?, end_time = ?, crop_count = ?, "
            "vehicle_class = ?, colour = ?, direction = ?, stretch = NULL WHERE number = ?",
            [(*_summary(crops), number) for number, crops in crops_of.items()],
        )
        _write_embeddings(db, vectors, crops_of)


def embed_tracks(db: Connection, vectors: VectorStore, numbers: Sequence[int]) -> None:
    """Store these tracks' mean embeddings by the model of `vectors`."""
    for some in chunks(numbers, _TRACKS_AT_ONCE):
        _write_embeddings(db, vectors, _crops_of(db, some))


def chunks(items: Sequence[Item], size: int) -> list[Sequence[Item]]:
    """Cut a list into pieces of at most this size."""
    return [items[start : start + size] for start in range(0, len(items), size)]


def spread(items: Sequence[Item], most: int) -> Sequence[Item]:
    """Take up to so many items, evenly spaced."""
    return items[:: max(1, -(-len(items) // most))]


def _crops_of(db: Connection, numbers: Iterable[int]) -> dict[int, list[CropRow]]:
    crops = select_crops(db, one_of("track_number", numbers), "ORDER BY track_number, time, id")
    return {number: list(group) for number, group in groupby(crops, lambda c: c.track_number)}


def _summary(crops: Sequence[CropRow]) -> tuple[object, ...]:
    directions = [crop.direction for crop in crops if crop.direction is not None]
    return (
        crops[len(crops) // 2].id,
        *span_of(time for crop in crops for time in crop.span),
        len(crops),
        _commonest(crop.vehicle_class for crop in crops),
        _commonest(crop.colour for crop in crops),
        directions[len(directions) // 2] if directions else None,
    )


def _commonest(names: Iterable[str | None]) -> str | None:
    known = [name for name in names if name]
    return Counter(known).most_common(1)[0][0] if known else None


def _write_embeddings(
    db: Connection, vectors: VectorStore, crops_of: dict[int, list[CropRow]]
) -> None:
    if not crops_of:
        return
    members = [spread(crops, _MOST_CROPS_AVERAGED) for crops in crops_of.values()]
    ids = [crop.id for crops in members for crop in crops]
    if len(found := vectors.get(db, ids)) < len(ids):
        raise InputError(f"{vectors.folder} is damaged: it lacks some crops' embeddings.")
    firsts = np.cumsum([0, *map(len, members)])[:-1]
    means = unit_rows(np.add.reduceat(np.array([found[id] for id in ids]), firsts))
    db.executemany(
        "REPLACE INTO track_embeddings VALUES (?, ?, ?)",
        [
            (vectors.fingerprint, number, mean.tobytes())
            for number, mean in zip(crops_of, means.astype(np.float16), strict=True)
        ],
    )
