"""Looking through the stored tracks, legs and cameras. Each query follows an index."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice
from sqlite3 import Connection

from samecar.gallery import sites
from samecar.gallery.database import column, scalar
from samecar.gallery.filters import all_of, between, on_cameras, one_of, totals
from samecar.gallery.records import CameraSummary, Leg, Time, Track, TrackPage
from samecar.gallery.verdicts import Verdicts

_FIELDS = (
    "cover, camera, recording, track, start_time, end_time, crop_count, vehicle_class, colour, "
    "direction, vehicle, probability"
)
_NEWEST_FIRST = "ORDER BY start_time DESC"
_LATEST_OF_A_CAMERA = 200


def read_tracks(db: Connection, numbers: Sequence[int]) -> list[Track]:
    """Read these tracks, each with any verdict on the leg that leads to it."""
    query = f"SELECT number, previous, {_FIELDS} FROM tracks WHERE {one_of('number', numbers)}"
    verdicts = Verdicts(db)
    tracks = {
        number: replace(Track(*fields), same=verdicts.about([number]).get(previous))
        for number, previous, *fields in db.execute(query)
    }
    return [tracks[number] for number in numbers]


def find_tracks(db: Connection, kinds: str | None, period: str | None, page: str) -> TrackPage:
    """Return a page of tracks, newest first. `kinds` selects by camera, class and colour."""
    where = all_of(kinds, period) or "true"
    counted = "count(*) FROM tracks" if period else "total(tracks) FROM totals"
    if not (total := int(scalar(db, f"SELECT {counted} WHERE {where}"))):
        return TrackPage([], 0)
    query = f"SELECT number FROM tracks INDEXED BY tracks_by_time WHERE {where} {_NEWEST_FIRST}"
    return TrackPage(read_tracks(db, column(db, f"{query} {page}")), total)


def from_to(
    db: Connection, origin: str, destination: str, after: Time | None, before: Time | None
) -> str | None:
    """Select pairs of tracks, called `a` and `b`, by their cameras and by when `a` starts."""
    cameras = on_cameras(db, origin, "a.camera"), on_cameras(db, destination, "b.camera")
    return all_of(*cameras, between(after, before, "a.start_time - a.clock_error"))


def legs_between(db: Connection, where: str | None, page: str) -> list[Leg]:
    """Return a page of legs, newest first."""
    pairs = db.execute(
        "SELECT a.number, b.number FROM tracks b CROSS JOIN tracks a ON a.number = b.previous "
        f"WHERE {where} ORDER BY b.start_time DESC {page}"
    )
    return [Leg(a, b, b.probability) for a, b in _read_pairs(db, pairs)]


def trips_between(db: Connection, where: str | None, page: str) -> list[Leg]:
    """Return a page of vehicles' first tracks, `a`, and last tracks, `b`, newest first."""
    pairs = db.execute(
        "SELECT a.number, b.number FROM tracks b "
        "CROSS JOIN tracks a INDEXED BY tracks_by_vehicle ON a.vehicle = b.vehicle "
        f"WHERE {where} AND a.previous IS NULL AND NOT EXISTS "
        "(SELECT 1 FROM tracks c WHERE c.vehicle = a.vehicle AND c.previous = b.number) "
        f"ORDER BY b.start_time DESC {page}"
    )
    return [Leg(a, b, None) for a, b in _read_pairs(db, pairs)]


def legs_to_review(db: Connection, count: int, at_random: bool) -> list[Leg]:
    """Return legs that nobody has judged: the least probable, or else a random sample."""
    legs = "SELECT previous, t.number FROM {} WHERE probability IS NOT NULL ORDER BY {}"
    by_doubt = legs.format("tracks t", "probability")
    # An ID is a hash, so their order is random and yet the same each time.
    by_id = legs.format("crops CROSS JOIN tracks t ON t.number = track_number AND cover = id", "id")
    pairs = db.execute(by_id if at_random and scalar(db, by_doubt) else by_doubt)
    verdicts = Verdicts(db)
    unjudged = islice(((a, b) for a, b in pairs if a not in verdicts.about([b])), count)
    return [Leg(a, b, b.probability) for a, b in _read_pairs(db, unjudged)]


def camera_summaries(db: Connection) -> list[CameraSummary]:
    """Sum up each camera from its latest tracks."""
    crops, tracks = totals(db, "camera", "crops"), totals(db, "camera")
    faults = sites.clock_faults(db, sites.stretch_at(db, None))
    query = (
        "SELECT number, start_time, EXISTS (SELECT 1 FROM tracks o WHERE o.vehicle = t.vehicle "
        f"AND o.camera != t.camera) FROM tracks t WHERE camera = ? {_NEWEST_FIRST} LIMIT ?"
    )
    latest = {name: db.execute(query, [name, _LATEST_OF_A_CAMERA]).fetchall() for name in tracks}
    last = read_tracks(db, [rows[0][0] for rows in latest.values()])
    return [
        CameraSummary(
            *(name, crops[name], tracks[name], track),
            _per_hour([time for _, time, _ in rows if time is not None]),
            sum(is_matched for *_, is_matched in rows) / len(rows),
            faults.get(name),
        )
        for (name, rows), track in zip(latest.items(), last, strict=True)
    ]


def _per_hour(times: Sequence[float]) -> float | None:
    span = max(times, default=0) - min(times, default=0)
    return 3600 * (len(times) - 1) / span if span else None


def _read_pairs(db: Connection, pairs: Iterable[tuple[int, int]]) -> list[tuple[Track, Track]]:
    tracks = read_tracks(db, [number for pair in pairs for number in pair])
    return list(zip(tracks[::2], tracks[1::2], strict=True))
