"""From images to rows. A kill loses at most the batch in hand."""

import math
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from PIL import Image

from samecar.data.crops import Crops
from samecar.data.images import ImageLike, load_rgb
from samecar.data.streaming import stream
from samecar.gallery.filters import one_of
from samecar.gallery.folder import GalleryFolder
from samecar.gallery.indexing import rebuild, refresh
from samecar.gallery.matching import measure_contents
from samecar.gallery.pictures import picture_id, to_thumbnail
from samecar.gallery.records import Crop
from samecar.gallery.removing import finish_erasing
from samecar.gallery.table import CropTable
from samecar.progress import with_progress

BATCH = 256

Labelled = tuple[Crop, Image.Image]


def add_images(
    folder: GalleryFolder,
    images: Sequence[ImageLike],
    camera: object,
    recording: object,
    track: object,
    time: float | None,
) -> list[str]:
    """Add images that share their facts, and return an ID for each."""
    ids = []
    for start in range(0, len(images), BATCH):
        batch = []
        for source in images[start : start + BATCH]:
            path = Path(source) if isinstance(source, str | PathLike) else None
            batch.append(_label(load_rgb(source), path, camera, recording, track, time))
        _store(folder, batch)
        ids += [crop.id for crop, _ in batch]
    settle(folder)
    return ids


def add_crops(folder: GalleryFolder, crops: Crops) -> tuple[int, int]:
    """Add a table of crops. Return how many were new, and how many were there already."""
    added = readable = 0
    columns = (crops.camera, crops.recording, crops.track, crops.time)
    for batch in with_progress(stream(crops, BATCH), "Indexing", math.ceil(len(crops) / BATCH)):
        labelled = []
        for row, image in zip(batch.rows, batch.images, strict=True):
            facts = (None if column is None else column[row] for column in columns)
            labelled.append(_label(image, crops.root / crops.paths[row], *facts))
        added += _store(folder, labelled)
        readable += len(labelled)
        with folder.writing():
            refresh(folder.table, more_coming=True)
    settle(folder, added)
    return added, readable - added


def settle(folder: GalleryFolder, added: int = 0) -> None:
    """Do whatever upkeep is due, including any that a killed process left."""
    with folder.writing():
        finish_erasing(folder)
        table = folder.table
        # Beside embedding this many crops, a new index costs little.
        (rebuild if added > table.count() / 16 else refresh)(table)
        measure_contents(folder)


def _store(folder: GalleryFolder, batch: Sequence[Labelled]) -> int:
    manifest, edition = folder.current()
    if not (new := _unseen(edition.table, batch)):
        return 0
    vectors = edition.model.embed([image for _, image in new])
    thumbnails = {crop.id: to_thumbnail(image) for crop, image in new}
    with folder.writing():
        # While we embedded, another writer may have added the same images or changed the model.
        if folder.manifest.since == manifest.since:
            places = {crop.id: place for place, (crop, _) in enumerate(new)}
            crops = [crop for crop, _ in _unseen(edition.table, new)]
            if crops:
                folder.album.add(thumbnails)  # First, so that no row is ever without one.
                edition.table.append(crops, vectors[[places[crop.id] for crop in crops]])
            return len(crops)
    return _store(folder, new)


def _unseen(table: CropTable, batch: Sequence[Labelled]) -> list[Labelled]:
    by_id: dict[str, Labelled] = {}
    for labelled in batch:
        by_id.setdefault(labelled[0].id, labelled)
    stored = set(table.select(["id"], one_of("id", by_id))["id"].to_pylist())
    return [labelled for id, labelled in by_id.items() if id not in stored]


def _label(
    image: Image.Image,
    path: Path | None,
    camera: object,
    recording: object,
    track: object,
    time: float | None,
) -> Labelled:
    seconds = None if time is None or math.isnan(time) else float(time)
    facts = _text(path and path.absolute()), _text(camera), _text(recording), _text(track), seconds
    return Crop(picture_id(image), *facts), image


def _text(value: object) -> str | None:
    # A file's name may hold bytes that are not UTF-8, and the table cannot.
    return None if value is None else str(value).encode(errors="replace").decode() or None
