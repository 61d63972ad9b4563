"""The probability that each stored track shows a query's vehicle.

It is worked out over candidates that depend on the query alone, so no filter can change it.
Every other track has the probability 0.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import chain, zip_longest
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np

from samecar import association
from samecar.arrays import Floats
from samecar.data.tracks import Tracks
from samecar.gallery import sites, vehicles
from samecar.gallery.arrays import read_arrays, read_embeddings
from samecar.gallery.database import column, scalar
from samecar.gallery.embeddings import Embeddings
from samecar.gallery.filters import one_of
from samecar.gallery.records import MATCH_PROBABILITY
from samecar.gallery.vectors import VectorStore

NEAREST = 50
"""How many tracks are candidates for their looks."""

_NEAR_IN_TIME, _MOST_CANDIDATES, _MOST_OF_A_VEHICLE = 150, 500, 32
_SMALL_GALLERY = 800
_MOST_SITES = 4


class View(NamedTuple):
    """Images of a vehicle that are not stored, as their mean embedding at length one."""

    vector: Floats
    camera: str | None
    time: float | None


class Near(NamedTuple):
    """A track's crop that is most like a query, and the index's estimate of their cosine."""

    crop: str
    cosine: float


def nearest_tracks(
    db: Connection, vectors: VectorStore, vector: Floats, count: int, where: str | None = None
) -> dict[int, Near]:
    """Return `count` or more tracks with the nearest crops that meet `where`, or else all."""
    crops = 3 * count
    while True:
        found = vectors.nearest(db, vector, crops, where)
        # The index may lag behind a removal or a correction, so the database has the last word.
        query = f"SELECT id, track_number, {where or 'true'} FROM crops WHERE {one_of('id', found)}"
        track_of = {id: track for id, track, passes in db.execute(query) if passes}
        tracks: dict[int, Near] = {}
        for id, cosine in found.items():
            if id in track_of:
                tracks.setdefault(track_of[id], Near(id, cosine))
        if len(tracks) >= count or len(found) < crops:
            return tracks
        # Tracks took up several places each. Allow for as many again, and half more.
        crops *= min(16, max(2, round(1.5 * count / max(1, len(tracks)))))


def probabilities(
    db: Connection,
    embeddings: Embeddings,
    own: Collection[int],
    view: View | None,
    nearest: Sequence[int],
) -> dict[int, float]:
    """Score the candidates for a query of stored tracks, a view, or both. The best of them counts.

    `nearest` are the tracks that look most like the query.
    """
    where = f"SELECT camera, start_time FROM tracks WHERE {one_of('number', own)} ORDER BY number"
    sightings = db.execute(where).fetchall() + ([view[1:]] if view else [])
    nearest = [track for track in nearest if track not in own][:NEAREST]
    stretches = Counter(column(db, f"SELECT stretch FROM tracks WHERE {one_of('number', nearest)}"))
    usual = [number for number, _ in stretches.most_common(_MOST_SITES)]
    site = embeddings.sites.read(db, usual + [sites.stretch_at(db, time) for _, time in sightings])
    in_time = [_near_in_time(db, embeddings, site.horizon, *each) for each in sightings]
    seeds = filter(None, chain(*zip_longest(own, nearest, *in_time)))
    stored = read_arrays(db, _candidates(db, list(seeds), own), view.camera if view else None)
    is_own = np.isin(stored.number, list(own))
    if is_own.all():
        return {}
    tracks = stored.with_embeddings(db, embeddings.fingerprint)
    tracks = replace(tracks, embedding=tracks.embedding.astype(np.float32))
    queries = [tracks.take(row) for row in np.argwhere(is_own)]
    if view:
        names, time = tracks.camera_names, np.array([view.time], np.float64)
        camera = np.array([names.index(view.camera) if view.camera else -1])
        queries.append(Tracks.create(view.vector[None], camera, time, camera_names=names))
    others, labels = tracks.take(~is_own), stored.samples[:, ~is_own]
    found = [association.match_probabilities(site, query, others, labels) for query in queries]
    best = np.max(found, axis=0).clip(0, 1)
    return dict(zip(stored.number[~is_own].tolist(), best.tolist(), strict=True))


def likeliest_vehicle(
    db: Connection, embeddings: Embeddings, track: int
) -> tuple[int | None, float]:
    """Return the vehicle that a new track matches, if any, and the probability."""
    vector = read_embeddings(db, embeddings.fingerprint, [track])[0].astype(np.float32)
    nearest = nearest_tracks(db, embeddings, vector, NEAREST)
    found = probabilities(db, embeddings, [track], None, list(nearest))
    for other in sorted(found, key=lambda other: -found[other]):
        if found[other] < MATCH_PROBABILITY:
            break
        vehicle = scalar(db, "SELECT vehicle FROM tracks WHERE number = ?", other)
        if vehicle and not vehicles.seen_at_once(db, f"number = {track}", vehicle):
            return vehicle, found[other]
    return None, 0.0


def _near_in_time(
    db: Connection, embeddings: Embeddings, horizon: float, camera: str | None, time: float | None
) -> list[int]:
    """Return the tracks within the site's horizon. In heavy traffic, keep to connected cameras."""
    if time is None:
        return []
    query = "SELECT number FROM tracks WHERE start_time BETWEEN ?1 - ?2 AND ?1 + ?2"
    order = f"ORDER BY abs(start_time - ?1) LIMIT {_NEAR_IN_TIME}"
    found = column(db, f"{query} {order}", time, horizon)
    if len(found) == _NEAR_IN_TIME and (cameras := embeddings.sites.connected(db, camera, time)):
        return column(db, f"{query} AND {one_of('camera', cameras)} {order}", time, horizon)
    return found


def _candidates(db: Connection, seeds: Sequence[int], own: Collection[int]) -> str | None:
    """Select the seeds and as many of their journeys as there is room for, or a small gallery."""
    if scalar(db, "SELECT total(tracks) FROM totals") <= _SMALL_GALLERY:
        return None
    mates = db.execute(
        "SELECT seed.number, mate.number FROM tracks seed JOIN tracks mate USING (vehicle) "
        f"WHERE {one_of('seed.number', seeds)} ORDER BY abs(mate.start_time - seed.start_time)"
    )
    journeys: dict[int, list[int]] = defaultdict(list)
    for seed, mate in mates:
        journeys[seed].append(mate)
    chosen = {*own, *seeds[:_MOST_CANDIDATES]}
    for seed in seeds:
        if len(chosen) < _MOST_CANDIDATES:
            chosen.update(journeys[seed][:_MOST_OF_A_VEHICLE])
    return one_of("number", chosen)
