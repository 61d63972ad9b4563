"""Stored tracks as arrays, which is how `samecar.association` takes them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from sqlite3 import Connection

import numpy as np

from samecar.arrays import Doubles, Ints, Texts
from samecar.data.crops import texts
from samecar.data.tracks import Tracks
from samecar.gallery.filters import one_of, totals
from samecar.gallery.vectors import stacked

IN_TIME = "start_time NULLS LAST, camera, cover"
"""An order that does not depend on how the crops were added."""

_NUMBERS = (
    "number, ifnull(vehicle, -1), crop_count, start_time, end_time, direction, probability, "
    "clock_error"
)
_ROWS_AT_ONCE = 8192


@dataclass(frozen=True, eq=False)
class TrackArrays:
    """Each array has an entry for each row of `tracks`."""

    tracks: Tracks
    class_names: tuple[str, ...]
    number: Ints
    cover: Texts
    name: Texts
    """The track as its user named it, or else its one crop's ID."""
    vehicle: Ints
    """-1 where it has none yet."""
    probability: Doubles
    clock_error: Doubles
    samples: Ints
    """One row for each posterior sample. An even label is twice a vehicle's ID."""

    def with_embeddings(self, db: Connection, model: str) -> Tracks:
        return replace(self.tracks, embedding=read_embeddings(db, model, self.number.tolist()))


def read_arrays(db: Connection, where: str | None, camera: str | None = None) -> TrackArrays:
    """Read tracks in order of time, without embeddings. `camera` gets a code even if it is new."""
    cameras = tuple(sorted({*totals(db, "camera"), *filter(None, [camera])}))
    classes = tuple(totals(db, "vehicle_class"))
    rows = db.execute(
        f"SELECT {_NUMBERS}, camera, vehicle_class, cover, ifnull(track, cover), samples "
        f"FROM tracks WHERE {where or 'true'} ORDER BY {IN_TIME}"
    ).fetchall()
    *numbers, camera_of, class_of, cover, name, blobs = [
        [row[index] for row in rows] for index in range(13)
    ]
    number, vehicle, crop_count = np.array(numbers[:3], np.int64)
    start, end, direction, probability, errors = np.array(numbers[3:], np.float64)
    tracks = Tracks(
        np.empty((len(rows), 0), np.float32),
        _codes(camera_of, cameras),
        start,
        end,
        crop_count,
        _codes(class_of, classes),
        direction,
        cameras,
    )
    sampled = np.array([blob is not None for blob in blobs], bool)
    stored = stacked(filter(None, blobs), np.int32)
    # A track that has not been sampled follows its vehicle, or else stays alone.
    labels = np.where(vehicle < 0, 2 * number + 1, 2 * vehicle).astype(np.int32)
    samples = np.tile(labels, (max(1, stored.shape[1]), 1))
    samples[: stored.shape[1], sampled] = stored.T
    return TrackArrays(
        tracks, classes, number, texts(cover), texts(name), vehicle, probability, errors, samples
    )


def read_embeddings(db: Connection, model: str, numbers: Sequence[int]) -> np.ndarray:
    """Return these tracks' mean embeddings, as float16."""
    parts = []
    for begin in range(0, max(1, len(numbers)), _ROWS_AT_ONCE):
        some = numbers[begin : begin + _ROWS_AT_ONCE]
        query = "SELECT track_number, vector FROM track_embeddings WHERE model = ? AND "
        found = dict(db.execute(query + one_of("track_number", some), [model]))
        parts.append(stacked((found[number] for number in some), np.float16))
    return np.concatenate(parts)


def _codes(names: Iterable[str | None], known: Sequence[str]) -> Ints:
    code_of: dict[str | None, int] = {name: code for code, name in enumerate(known)}
    return np.array([code_of.get(name, -1) for name in names], np.int64)
