"""From images to rows. Each batch is one transaction, so a kill loses at most the one in hand."""

import math
import time
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from sqlite3 import Connection
from typing import Any, Literal, NamedTuple

from PIL import Image

from samecar.arrays import Floats
from samecar.data.crops import Crops
from samecar.data.streaming import in_batches, stream
from samecar.gallery import sites, tracks, vehicles
from samecar.gallery.crops import (
    CropRow,
    contradicts,
    crops_with_pixels,
    recognise,
    unused_id,
    updated,
    write_crop,
)
from samecar.gallery.database import column, scalar
from samecar.gallery.embeddings import Embeddings
from samecar.gallery.filters import as_name, as_text, one_of
from samecar.gallery.folder import GalleryFolder
from samecar.gallery.linking import catch_up
from samecar.gallery.pictures import picture_id, to_thumbnail
from samecar.gallery.removing import finish_erasing
from samecar.progress import say, with_progress
from samecar.wording import plural

BATCH = 256

_PIXELS_A_BATCH = 20_000_000
_NAMES = ("camera", "recording", "track", "vehicle_class", "colour")
_NUMBERS = ("time", "track_start", "track_end", "direction")

Incoming = tuple[CropRow, Image.Image]
Outcome = Literal["new", "seen again", "known", "completed", "corrected"]


class Stored(NamedTuple):
    """What became of an incoming crop."""

    crop: CropRow
    outcome: Outcome


def incoming(image: Image.Image, path: Path | None, facts: Mapping[str, Any]) -> Incoming:
    """Describe an image as it will be stored. Times are in seconds, and NaN is unknown."""
    numbers = {name: facts.get(name) for name in _NUMBERS}
    fields: dict[str, Any] = {
        **{name: as_name(facts.get(name)) for name in _NAMES},
        **{k: None if v is None or math.isnan(v) else float(v) for k, v in numbers.items()},
        "extra": {as_text(k): as_text(v) for k, v in (facts.get("extra") or {}).items() if v != ""},
    }
    return CropRow(picture_id(image), as_text(path.absolute()) if path else None, **fields), image


def add_images(folder: GalleryFolder, images: Iterable[Incoming]) -> list[str]:
    """Store images, with no more of them in memory than one batch, and return their IDs."""
    batches = in_batches(images, BATCH, _PIXELS_A_BATCH)
    return [each.crop.id for batch in batches for each in _store(folder, batch, ())]


def add_crops(folder: GalleryFolder, crops: Crops) -> tuple[int, int]:
    """Add a table of crops. Return how many were new, and how many were there already."""
    folder.database.check()
    # A file that is listed twice was seen twice. One that is listed once is corrected.
    listed = Counter(as_text(file.absolute()) for file in crops.files)
    correctable = {path for path, times in listed.items() if times == 1}
    columns = {n: c for n in (*_NAMES, *_NUMBERS) if (c := getattr(crops, n)) is not None}
    outcomes: Counter[Outcome] = Counter()
    for batch in with_progress(stream(crops, BATCH), "Indexing", math.ceil(len(crops) / BATCH)):
        described = []
        for row, image in zip(batch.rows, batch.images, strict=True):
            facts = {name: cells[row] for name, cells in columns.items()}
            facts["extra"] = {name: cells[row] for name, cells in crops.extra.items()}
            described.append(incoming(image, crops.root / crops.paths[row], facts))
        outcomes.update(each.outcome for each in _store(folder, described, correctable))
        with folder.writing():
            folder.embeddings.flush(folder.database, more_coming=True)
    added = outcomes["new"] + outcomes["seen again"]
    settle(folder, added)
    if again := outcomes["seen again"]:
        say(f"Kept as further sightings of the same pixels, at another camera or time: {again:,}.")
    if corrected := outcomes["corrected"]:
        say(f"Corrected the path, camera, time or other facts of {plural(corrected, 'crop')}.")
    return added, outcomes.total() - added


def settle(folder: GalleryFolder, added: int) -> None:
    """After adding many crops, bring the index and the vehicles up to date."""
    with folder.writing():
        finish_erasing(folder)
        with folder.database.reading() as db:
            size = scalar(db, "SELECT total(crops) FROM totals")
        # Beside embedding this many crops, a new index costs little.
        folder.embeddings.flush(folder.database, rebuild=added > size / 16)
    catch_up(folder)


def write_crops(
    db: Connection,
    embeddings: Embeddings,
    crops: Iterable[CropRow],
    vectors: Mapping[str, Floats],
    correctable: Collection[str] = (),
) -> list[Stored]:
    """Write crops, whose IDs are their pictures', and bring their tracks up to date."""
    results, touched, left, now = [], set(), set(), time.time()
    for crop in crops:
        copies = crops_with_pixels(db, crop.id)
        if (known := recognise(crop, copies, correctable)) is None:
            row = replace(crop, id=unused_id(crop.id, copies), added=now)
            outcome: Outcome = "seen again" if copies else "new"
        elif (row := updated(known, crop)) == known:
            results.append(Stored(known, "known"))
            continue
        else:
            outcome = "corrected" if contradicts(known, row) else "completed"
        if known is None or known.track_key != row.track_key:
            number, merged = tracks.choose_track(db, row)
            row = replace(row, track_number=number)
            left |= {*merged, known.track_number if known else number} - {number}
            # The embedding is stored beside the camera and time that searches filter by.
            [vector] = embeddings.get(db, [copies[0].id]).values() if copies else [vectors[crop.id]]
            embeddings.put(db, {row.id: vector})
        write_crop(db, row)
        touched.add(row.track_number)
        results.append(Stored(row, outcome))
    changed = column(db, f"SELECT vehicle FROM tracks WHERE {one_of('number', touched | left)}")
    tracks.summarise(db, embeddings, touched | left)
    sites.forget_tracks(db, left)
    vehicles.order_journeys(db, set(filter(None, changed)))
    return results


def _store(
    folder: GalleryFolder, batch: Sequence[Incoming], correctable: Collection[str]
) -> list[Stored]:
    crops, images = [crop for crop, _ in batch], {crop.id: image for crop, image in batch}
    while True:
        embeddings = folder.embeddings
        with folder.database.reading() as db:
            new = _unseen(db, images)
        rows = list(embeddings.model.embed([images[id] for id in new])) if new else []
        vectors = dict(zip(new, rows, strict=True))
        thumbnails = {id: to_thumbnail(images[id]) for id in new}
        with folder.writing():
            finish_erasing(folder)
            with folder.database.writing() as db:
                # While we embedded, another writer may have changed the model or removed crops.
                if folder.embeddings is not embeddings or set(_unseen(db, images)) - set(new):
                    continue
                stored = write_crops(db, embeddings, crops, vectors, correctable)
                for (crop, image), (row, outcome) in zip(batch, stored, strict=True):
                    if outcome in ("new", "seen again"):
                        jpeg = thumbnails.get(crop.id) or to_thumbnail(image)
                        db.execute("REPLACE INTO thumbnails VALUES (?, 0, ?)", [row.id, jpeg])
                        db.execute("DELETE FROM uploads WHERE id = ?", [row.id])
            if any(each.outcome in ("completed", "corrected") for each in stored):
                folder.drop_other_models()  # A killed `reembed` holds the old facts.
            return stored


def _unseen(db: Connection, pictures: Iterable[str]) -> list[str]:
    return [picture for picture in pictures if not crops_with_pixels(db, picture)]
