"""Stored vehicles: their IDs, the order of their tracks, and splitting or merging them by hand."""

from collections.abc import Collection, Iterable, Sequence
from itertools import groupby, pairwise, product
from sqlite3 import Connection
from typing import NamedTuple

from samecar.errors import InputError
from samecar.gallery import verdicts
from samecar.gallery.crops import track_of
from samecar.gallery.database import scalar
from samecar.gallery.filters import one_of
from samecar.gallery.records import MATCH_PROBABILITY, UnknownVehicleError

IN_ORDER = "start_time IS NULL, start_time - clock_error, number"
"""The order of a journey's tracks."""

# A split is kept as a verdict on each pair of tracks across it, up to so many on each side.
_MOST_REJECTED = 16


class _Member(NamedTuple):
    number: int
    cover: str


def next_id(db: Connection) -> int:
    """Return the lowest ID that no vehicle has ever had."""
    return scalar(db, "SELECT next_vehicle FROM state")


def use_ids_up_to(db: Connection, highest: int) -> None:
    """Make sure that none of these IDs is given out again."""
    db.execute("UPDATE state SET next_vehicle = max(next_vehicle, ? + 1)", [highest])


def current_id(db: Connection, vehicle: int) -> int:
    """Return a vehicle's ID, or that of the vehicle that it was merged into."""
    id, tried = int(vehicle) if 0 < vehicle < 2**63 else None, set()
    while id and id not in tried:
        if scalar(db, "SELECT 1 FROM tracks WHERE vehicle = ?", id):
            return id
        tried.add(id)
        id = scalar(db, "SELECT successor FROM merged_vehicles WHERE vehicle = ?", id)
    raise UnknownVehicleError(f"The gallery has no vehicle {vehicle}.")


def note_merges(db: Connection, moves: Iterable[tuple[int, int]]) -> None:
    """Where tracks have moved from one vehicle to another and left none behind, remember it."""
    db.executemany(
        "REPLACE INTO merged_vehicles SELECT :old, :new "
        "WHERE NOT EXISTS (SELECT 1 FROM tracks WHERE vehicle = :old)",
        ({"old": old, "new": new} for old, new in moves),
    )


def order_journeys(db: Connection, vehicles: Collection[int], sure: float | None = None) -> None:
    """Point each track of these vehicles at the one before it.

    A leg that is new gets the probability `sure`, if that is given.
    """
    rows = db.execute(
        "SELECT vehicle, number, previous, probability FROM tracks "
        f"WHERE {one_of('vehicle', vehicles)} ORDER BY vehicle, {IN_ORDER}"
    )
    changes: list[tuple[object, ...]] = []
    for _, journey in groupby(rows.fetchall(), lambda row: row[0]):
        before = None
        for _, number, previous, stored in journey:
            probability = sure if sure and before != previous else stored or MATCH_PROBABILITY
            if (leg := (before, before and probability)) != (previous, stored):
                changes.append((*leg, number))
            before = number
    db.executemany("UPDATE tracks SET previous = ?, probability = ? WHERE number = ?", changes)


def move(db: Connection, tracks: Sequence[int], vehicle: int | None, probability: float) -> int:
    """Give tracks to a vehicle, or to a new one, and return its ID."""
    if vehicle is None:
        use_ids_up_to(db, vehicle := next_id(db))
    where = one_of("number", tracks)
    left = {old for (old,) in db.execute(f"SELECT vehicle FROM tracks WHERE {where}") if old}
    db.execute(f"UPDATE tracks SET vehicle = ?, samples = NULL WHERE {where}", [vehicle])
    order_journeys(db, left - {vehicle})
    order_journeys(db, [vehicle], probability)
    note_merges(db, ((old, vehicle) for old in left))
    return vehicle


def seen_at_once(db: Connection, where: str, vehicle: int) -> str | None:
    """Return a camera that saw a vehicle at the same time as a track that meets a condition."""
    return scalar(
        db,
        f"SELECT a.camera FROM (SELECT * FROM tracks WHERE {where}) a "
        "CROSS JOIN tracks b INDEXED BY tracks_by_vehicle WHERE b.vehicle = ? "
        "AND a.camera = b.camera AND a.start_time <= b.end_time AND b.start_time <= a.end_time",
        vehicle,
    )


def split(db: Connection, crop: str, alone: bool) -> int:
    """Make a new vehicle of a crop's track and, unless `alone`, the later ones. Return its ID."""
    journey, index = _journey_of(db, crop)
    going = journey[index : index + 1 if alone else None]
    if not (staying := [each for each in journey if each not in going]):
        raise InputError("That would leave the vehicle with no track. Split it at a later one.")
    near = staying[max(0, index - _MOST_REJECTED) : index + _MOST_REJECTED]
    for one, other in product(near, going[:_MOST_REJECTED]):
        verdicts.record(db, one.cover, other.cover, False)
    return move(db, [each.number for each in going], None, MATCH_PROBABILITY)


def merge(db: Connection, one: int, other: int) -> int:
    """Make one vehicle of two, and return the lower of their IDs, which it keeps."""
    ids = sorted({current_id(db, one), current_id(db, other)})
    if len(ids) == 1:
        return ids[0]
    journey = _members(db, one_of("vehicle", ids))
    if camera := seen_at_once(db, f"vehicle = {ids[0]}", ids[1]):
        raise InputError(f"Camera {camera} saw both of these vehicles at once, so they are two.")
    for earlier, later in pairwise(journey):
        verdicts.record(db, earlier.cover, later.cover, True)
    return move(db, [each.number for each in journey], ids[0], 1.0)


def judge_leg(db: Connection, first: str, second: str, same: bool | None, sampled: bool) -> None:
    """Record a verdict on two tracks, and split or join their vehicles to agree with it."""
    (one, i), (other, j) = (_journey_of(db, id) for id in (first, second))
    pair = one_of("query", [first]) + " AND " + one_of("crop", [second])
    was_same, drawn = db.execute(
        f"SELECT same, sampled_at FROM track_verdicts WHERE {pair}"
    ).fetchone() or (None, None)
    if sampled and drawn is None:
        drawn = scalar(db, "SELECT probability FROM tracks WHERE number = ?", other[j].number)
    verdicts.record(db, first, second, same, drawn)
    if one == other and i != j and same is not None and not same:
        move(db, [each.number for each in one[max(i, j) :]], None, MATCH_PROBABILITY)
    elif one != other and (same or (same is None and was_same == 0)):
        numbers = [each.number for each in one + other]
        lower = scalar(db, f"SELECT min(vehicle) FROM tracks WHERE {one_of('number', numbers)}")
        move(db, numbers, lower, 1.0 if same else drawn or MATCH_PROBABILITY)


def _journey_of(db: Connection, crop: str) -> tuple[list[_Member], int]:
    """Return the tracks of a crop's vehicle, and the index of its own among them."""
    number = track_of(db, crop)
    own = f"SELECT vehicle FROM tracks WHERE number = {number}"
    journey = _members(db, f"number = {number} OR vehicle = ({own})")
    return journey, [each.number for each in journey].index(number)


def _members(db: Connection, where: str) -> list[_Member]:
    rows = db.execute(f"SELECT number, cover FROM tracks WHERE {where} ORDER BY {IN_ORDER}")
    return [_Member(*row) for row in rows]
