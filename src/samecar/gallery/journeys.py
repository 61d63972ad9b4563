"""The stored journeys, read as a whole: as arrays for counting traffic, or as a row a track."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, islice
from sqlite3 import Connection

import numpy as np

from samecar.arrays import Doubles, Ints, Texts
from samecar.association.journeys import estimate_accuracy
from samecar.data.tracks import Tracks
from samecar.gallery.arrays import read_arrays, read_embeddings
from samecar.gallery.linking import LinkOptions, Role
from samecar.gallery.records import Link
from samecar.gallery.routes import Route
from samecar.gallery.sites import time_tells
from samecar.gallery.vehicles import IN_ORDER

_VEHICLES_AT_ONCE = 2048


@dataclass(frozen=True, eq=False)
class StoredJourneys:
    """Each array has an entry for each row of `tracks`."""

    tracks: Tracks
    """Without embeddings, and with faulty clocks put right."""
    class_names: tuple[str, ...]
    """What the codes in `tracks.vehicle_class` stand for."""
    crop_ids: Texts
    track_names: Texts
    vehicle: Ints
    probability: Doubles
    """That the track before it in its journey is the same vehicle. NaN for a first track."""
    samples: Ints
    """Other labellings, one a row, drawn from the posterior."""
    clock_faults: Mapping[str, float]
    """The seconds by which each faulty clock was last found to be ahead."""
    roles: Mapping[str, Role]
    routes: list[Route] | None
    judged: list[tuple[int, int, bool]]
    """The legs that were drawn at random and judged: two rows, and whether they are one vehicle."""
    time_tells: bool
    """Whether times helped to link the tracks. If not, `legs_found` is a cautious figure."""

    @property
    def legs_right(self) -> float:
        """The estimated percentage of the linked legs that join one vehicle."""
        return self._accuracy[0]

    @property
    def legs_found(self) -> float:
        """The estimated percentage of the true legs that were linked."""
        return self._accuracy[1]

    @cached_property
    def _accuracy(self) -> tuple[float, float]:
        return estimate_accuracy(self.vehicle, self.samples, self.tracks.start, self.time_tells)


def read_journeys(db: Connection, where: str | None) -> StoredJourneys:
    """Read the tracks that meet a condition and have a vehicle."""
    stored = read_arrays(db, f"+vehicle IS NOT NULL AND {where or 'true'}")
    tracks, ahead = stored.tracks, stored.clock_error
    sampled = db.execute(
        "SELECT q.track_number, c.track_number, same FROM track_verdicts "
        "CROSS JOIN crops q ON q.id = query CROSS JOIN crops c ON c.id = crop "
        "WHERE sampled_at IS NOT NULL AND same IS NOT NULL"
    ).fetchall()
    rows = np.flatnonzero(np.isin(stored.number, [leg[:2] for leg in sampled]))
    row = dict(zip(stored.number[rows].tolist(), rows.tolist(), strict=True))
    faulty, options = np.flatnonzero(ahead), LinkOptions.read(db)
    return StoredJourneys(
        replace(tracks, start=tracks.start - ahead, end=tracks.end - ahead),
        *(stored.class_names, stored.cover, stored.name),
        *(stored.vehicle, stored.probability, stored.samples),
        {tracks.camera_names[tracks.camera[each]]: float(ahead[each]) for each in faulty},
        *(options.roles, options.routes),
        [(row[a], row[b], bool(same)) for a, b, same in sampled if a in row and b in row],
        time_tells(db, where or "true"),
    )


def read_links(db: Connection, model: str, where: str | None) -> Iterator[Link]:
    """Yield the tracks that meet a condition, by vehicle and then by time."""
    rows = db.execute(
        "SELECT number, vehicle, camera, recording, ifnull(track, cover), start_time, end_time "
        f"FROM tracks WHERE +vehicle IS NOT NULL AND {where or 'true'} ORDER BY vehicle, {IN_ORDER}"
    )
    journeys = (list(journey) for _, journey in groupby(rows, lambda row: row[1]))
    while some := list(islice(journeys, _VEHICLES_AT_ONCE)):
        tracks, sizes = [row for journey in some for row in journey], np.array(list(map(len, some)))
        vectors = read_embeddings(db, model, [row[0] for row in tracks]).astype(np.float32)
        sums = np.add.reduceat(vectors, np.cumsum(sizes) - sizes)
        products = np.einsum("ij,ij->i", vectors, np.repeat(sums, sizes, axis=0) - vectors)
        others = np.repeat(sizes - 1, sizes).tolist()
        for row, product, count in zip(tracks, products.tolist(), others, strict=True):
            yield Link(*row[1:], min(1.0, product / count) if count else None)  # type: ignore[call-arg]
