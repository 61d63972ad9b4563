"""People's verdicts, and the uploaded queries that they were given for.

A verdict is stored against two IDs, which never change, and holds for their whole tracks.
Confirmations chain: if A is B and B is not C, then A is not C. Where verdicts conflict, the
newer one stands.
"""

import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from sqlite3 import Connection

import numpy as np
from PIL import Image

from samecar.arrays import Floats
from samecar.gallery.database import column
from samecar.gallery.filters import one_of
from samecar.gallery.pictures import to_thumbnail
from samecar.gallery.records import UnknownCropError

Subject = int | str
"""What a verdict is about: a track by its number, or an upload by its ID."""

Pairs = list[tuple[int, int]]


@dataclass(eq=False)
class _Identity:
    """Subjects that are confirmed to be one vehicle, and those that were rejected for it."""

    members: set[Subject]
    rejected: set[Subject] = field(default_factory=set)


class Verdicts:
    """All of a gallery's verdicts, with their conflicts settled."""

    def __init__(self, db: Connection) -> None:
        self._identities: dict[Subject, _Identity] = {}
        newest_first = db.execute(
            "SELECT ifnull(q.track_number, query), c.track_number, same FROM track_verdicts v "
            "CROSS JOIN crops c ON c.id = crop LEFT JOIN crops q ON q.id = query "
            "WHERE same IS NOT NULL ORDER BY v.number DESC"
        )
        for one, other, same in newest_first:
            self._add(one, other, same)

    def about(self, subjects: Collection[Subject]) -> dict[int, bool]:
        """Return the verdict on each other track, for views of one vehicle. A rejection wins."""
        own = {self._identities[each] for each in subjects if each in self._identities}
        rejected = {self._identities[each] for identity in own for each in identity.rejected}
        return {
            track: same
            for identities, same in ((own, True), (rejected, False))
            for identity in identities
            for track in _tracks(identity)
            if track not in subjects
        }

    def pairs(self, tracks: Collection[int]) -> tuple[Pairs, Pairs]:
        """Return the confirmed and the rejected pairs that bear on these tracks."""
        own = {each for subject, each in self._identities.items() if subject in tracks}
        same = {pair for identity in own for pair in pairwise(_tracks(identity))}
        different = {
            (one, other)
            for identity in own
            for rejected in {self._identities[each] for each in identity.rejected}
            for one in _tracks(identity)
            for other in _tracks(rejected)
        }
        return sorted(same), sorted(different)

    def _add(self, one: Subject, other: Subject, same: bool) -> None:
        first, second = (self._identities.setdefault(s, _Identity({s})) for s in (one, other))
        if first is second:
            return
        if not same:
            first.rejected.add(other)
            second.rejected.add(one)
        elif first.rejected.isdisjoint(second.members):
            smaller, larger = sorted((first, second), key=lambda each: len(each.members))
            larger.members |= smaller.members
            larger.rejected |= smaller.rejected
            self._identities |= dict.fromkeys(smaller.members, larger)


def subjects_of(db: Connection, ids: Iterable[str]) -> set[Subject]:
    """Return the track of each stored crop. Any other ID stands for itself."""
    names = list(ids)
    tracks = dict(db.execute(f"SELECT id, track_number FROM crops WHERE {one_of('id', names)}"))
    return {tracks.get(id, id) for id in names}


def missing(db: Connection, ids: Sequence[str]) -> list[str]:
    """Return the IDs that are neither stored crops nor kept uploads."""
    where = one_of("id", ids)
    query = f"SELECT id FROM crops WHERE {where} UNION SELECT id FROM uploads WHERE {where}"
    known = set(column(db, query))
    return [id for id in ids if id not in known]


def require(db: Connection, ids: Sequence[str]) -> None:
    """Refuse an ID that is neither a stored crop nor a kept upload."""
    if unknown := missing(db, ids):
        raise UnknownCropError.of(unknown)


def record(
    db: Connection, query: str, crop: str, same: bool | None, sampled_at: float | None = None
) -> None:
    """Store a verdict in place of any on the same two tracks. None takes it back."""
    one, other = (_ids_of_track(db, id) for id in (query, crop))
    for queries, crops in ((one, other), (other, one)):
        where = f"{one_of('query', queries)} AND {one_of('crop', crops)}"
        db.execute(f"DELETE FROM track_verdicts WHERE {where}")
    db.execute(
        "INSERT INTO track_verdicts (query, crop, same, sampled_at) VALUES (?, ?, ?, ?)",
        [query, crop, same if same is None else bool(same), sampled_at],
    )


def keep_upload(db: Connection, id: str, image: Image.Image, model: str, vector: Floats) -> None:
    """Keep a query's thumbnail, and its embedding so that its search can be repeated exactly."""
    if missing(db, [id]):
        db.execute("REPLACE INTO thumbnails VALUES (?, 1, ?)", [id, to_thumbnail(image)])
        row = [id, time.time(), model, vector.tobytes()]
        db.execute("INSERT INTO uploads VALUES (?, ?, ?, ?)", row)


def upload_vectors(db: Connection, ids: Iterable[str], model: str) -> Mapping[str, Floats]:
    """Return the embeddings of those of these uploads that this model made."""
    query = f"SELECT id, vector FROM uploads WHERE model = ? AND {one_of('id', ids)}"
    return {id: np.frombuffer(vector, np.float32) for id, vector in db.execute(query, [model])}


def _tracks(identity: _Identity) -> list[int]:
    return sorted(each for each in identity.members if isinstance(each, int))


def _ids_of_track(db: Connection, id: str) -> list[str]:
    own = "SELECT track_number FROM crops WHERE id = ?"
    return column(db, f"SELECT id FROM crops WHERE track_number = ({own})", id) or [id]
