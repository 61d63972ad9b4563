"""Adding a few crops at a time, as a live pipeline does, with a vehicle for each track at once."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import repeat, zip_longest
from typing import Any, TypedDict

import numpy as np

from samecar.errors import InputError
from samecar.gallery import vehicles
from samecar.gallery.adding import Incoming, add_images, incoming, write_crops
from samecar.gallery.crops import select_crops, span_of, track_of
from samecar.gallery.database import column, scalar
from samecar.gallery.filters import as_seconds, one_of
from samecar.gallery.folder import GalleryFolder
from samecar.gallery.linking import catch_up
from samecar.gallery.matching import likeliest_vehicle
from samecar.gallery.pictures import Loaded, picture_of
from samecar.gallery.records import Sighting, Time
from samecar.gallery.tracks import find_tracks, spread

MOST_CROPS_A_TRACK = 16

_MOST_MATCHED_SINGLY = 64
_NONE_LEFT: Any = object()


class Facts(TypedDict, total=False):
    """What is known of some images. All of it is optional."""

    camera: str | None
    time: Time | Sequence[Time] | None
    """One for all of the images, or one for each."""
    track: str | int | None
    recording: str | None
    vehicle_class: str | None
    colour: str | None
    direction: float | None
    track_start: Time | None
    track_end: Time | None
    extra: Mapping[str, str] | None


def describe(images: Iterable[Loaded], facts: Facts) -> Iterator[Incoming]:
    """Give each image its facts."""
    if unknown := facts.keys() - Facts.__annotations__:
        raise TypeError(f"Unexpected keyword argument {unknown.pop()!r}.")
    known: dict[str, Any] = dict(facts)
    known |= {name: as_seconds(known.get(name)) for name in ("track_start", "track_end")}
    given: Any = known.get("time")
    is_shared = np.ndim(given) == 0
    times = repeat(given) if is_shared else given
    for loaded, time in zip_longest(images, times, fillvalue=_NONE_LEFT):
        if loaded is _NONE_LEFT and is_shared:
            return
        if loaded is _NONE_LEFT or time is _NONE_LEFT:
            raise InputError("Give one time for all of the images, or one for each.")
        yield incoming(loaded.image, loaded.path, known | {"time": as_seconds(time)})


def add(folder: GalleryFolder, images: Iterable[Incoming]) -> list[str]:
    """Store images, see that their tracks have vehicles, and return their IDs."""
    with folder.database.held_open():
        ids = add_images(folder, images)
        with folder.writing():
            folder.embeddings.flush(folder.database)
        _give_vehicles(folder, ids)
    return ids


def _give_vehicles(folder: GalleryFolder, ids: Sequence[str]) -> None:
    """Link if that is due. Otherwise match each new track against the stored vehicles."""
    own = f"SELECT track_number FROM crops WHERE {one_of('id', ids)}"
    query = f"SELECT number FROM tracks WHERE number IN ({own}) AND +vehicle IS NULL"
    with folder.database.reading() as db:
        waiting = column(db, f"{query} ORDER BY start_time, number")
    catch_up(folder, only_if_due=len(waiting) <= _MOST_MATCHED_SINGLY)
    for track in waiting:
        with folder.writing(), folder.database.writing() as db:
            if scalar(db, "SELECT vehicle IS NULL FROM tracks WHERE number = ?", track):
                vehicles.move(db, [track], *likeliest_vehicle(db, folder.embeddings, track))


def identify(folder: GalleryFolder, images: Sequence[Incoming]) -> Sighting:
    """Store images as one track, or as more of a stored one, and return its vehicle."""
    if not images:
        raise InputError("A track needs at least one image.")
    start, end = span_of(time for crop, _ in images for time in crop.span)
    first = images[0][0]
    track = first.track or (first.id if len(images) > 1 else None)
    images = [
        (replace(crop, track=track, track_start=start, track_end=end), image)
        for crop, image in images
    ]
    with folder.database.reading() as db:
        known = find_tracks(db, images[0][0])
        stored = select_crops(db, one_of("track_number", known), "ORDER BY time, id")
    if (room := MOST_CROPS_A_TRACK - len(stored)) > 0:
        return _sighting(folder, add(folder, spread(images, room))[0])
    # The track has pictures enough, so it only grows longer.
    last = stored[-1]
    start, end = span_of([start, end, *last.span])
    if start is not None:
        longer = replace(last, id=picture_of(last.id), track_start=start, track_end=end)
        with folder.writing(), folder.database.writing() as db:
            if select_crops(db, one_of("id", [last.id])):
                write_crops(db, folder.embeddings, [longer], {})
    _give_vehicles(folder, [last.id])
    return _sighting(folder, last.id)


def _sighting(folder: GalleryFolder, crop: str) -> Sighting:
    with folder.database.reading() as db:
        number = track_of(db, crop)
        query = "SELECT vehicle, probability FROM tracks WHERE number = ?"
        vehicle, probability = db.execute(query, [number]).fetchone()
        count = scalar(db, "SELECT count(*) FROM tracks WHERE vehicle = ?", vehicle)
        ids = column(
            db, "SELECT id FROM crops WHERE track_number = ? ORDER BY time, number", number
        )
    return Sighting(vehicle, count == 1, probability, ids)
