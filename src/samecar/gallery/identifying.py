"""Adding a few crops at a time, as a live pipeline does, with a vehicle for each track at once."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import repeat
from typing import TypedDict

import numpy as np

from samecar.data.times import parse_time
from samecar.errors import InputError
from samecar.gallery import vehicles
from samecar.gallery.adding import Incoming, add_images, incoming, write_crops
from samecar.gallery.crops import CropRow, select_crops, stored_crops
from samecar.gallery.database import column, scalar
from samecar.gallery.filters import one_of
from samecar.gallery.folder import GalleryFolder
from samecar.gallery.linking import catch_up
from samecar.gallery.matching import likeliest_vehicle
from samecar.gallery.pictures import Loaded, picture_of
from samecar.gallery.records import Sighting, Time
from samecar.gallery.tracks import find_tracks, spread

MOST_CROPS_A_TRACK = 16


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
    given = facts.get("time")
    is_one = np.ndim(given) == 0  # type: ignore[arg-type]
    times = repeat(_seconds(given)) if is_one else iter([_seconds(t) for t in given])  # type: ignore[arg-type, union-attr]
    span = {name: _seconds(facts.get(name)) for name in ("track_start", "track_end")}  # type: ignore[arg-type]
    for image, path in images:
        if (time := next(times, "")) == "":
            raise InputError("There are more images than times. Give one time, or one for each.")
        yield incoming(image, path, {**facts, **span, "time": time})
    if not is_one and list(times):
        raise InputError("There are more times than images. Give one time, or one for each.")


def add(folder: GalleryFolder, images: Iterable[Incoming]) -> list[CropRow]:
    """Store images, and see that their tracks have vehicles."""
    crops = add_images(folder, images)
    with folder.writing():
        folder.embeddings.flush(folder.database)
    catch_up(folder, only_if_due=True)
    ids = one_of("id", (crop.id for crop in crops))
    own = f"number IN (SELECT track_number FROM crops WHERE {ids}) AND +vehicle IS NULL"
    with folder.database.reading() as db:
        waiting = column(db, f"SELECT number FROM tracks WHERE {own} ORDER BY start_time, number")
    for track in waiting:
        with folder.writing():
            with folder.database.reading() as db:
                if not scalar(db, "SELECT vehicle IS NULL FROM tracks WHERE number = ?", track):
                    continue
            vehicle, probability = folder.reading(partial(likeliest_vehicle, track=track))
            with folder.database.writing() as db:
                vehicles.move(db, [track], vehicle, probability)
    return crops


def identify(folder: GalleryFolder, images: Sequence[Incoming]) -> Sighting:
    """Store images as one track, or as more of a stored one, and return its vehicle."""
    if not images:
        raise InputError("A track needs at least one image.")
    times = [time for crop, _ in images for time in crop.span if time is not None]
    first = images[0][0]
    shared = {
        "track": first.track or (first.id if len(images) > 1 else None),
        "track_start": min(times, default=None),
        "track_end": max(times, default=None),
    }
    images = [(replace(crop, **shared), image) for crop, image in images]  # type: ignore[arg-type]
    with folder.database.reading() as db:
        known = find_tracks(db, images[0][0])
        stored = select_crops(db, one_of("track_number", known), "ORDER BY time, id")
    if (room := MOST_CROPS_A_TRACK - len(stored)) > 0:
        return _sighting(folder, add(folder, spread(images, room))[0].id)
    # The track has pictures enough, so it only grows longer.
    last = stored[-1]
    if times := [*times, *filter(None, last.span)]:
        longer = replace(last, id=picture_of(last.id), track_start=min(times), track_end=max(times))
        with folder.writing(), folder.database.writing() as db:
            if select_crops(db, one_of("id", [last.id])):
                write_crops(db, folder.embeddings, [longer], {})
    return _sighting(folder, last.id)


def _sighting(folder: GalleryFolder, crop: str) -> Sighting:
    with folder.database.reading() as db:
        number = stored_crops(db, [crop])[0].track_number
        query = "SELECT vehicle, probability FROM tracks WHERE number = ?"
        vehicle, probability = db.execute(query, [number]).fetchone()
        count = scalar(db, "SELECT count(*) FROM tracks WHERE vehicle = ?", vehicle)
        ids = column(
            db, "SELECT id FROM crops WHERE track_number = ? ORDER BY time, number", number
        )
    return Sighting(vehicle, count == 1, probability, ids)


def _seconds(time: Time | None) -> float | None:
    return None if time is None else parse_time(time)
