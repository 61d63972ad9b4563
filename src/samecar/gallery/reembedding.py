"""Changing a gallery's model. It answers with the old one until the new one is whole."""

from contextlib import suppress
from io import BytesIO
from sqlite3 import Connection
from typing import TYPE_CHECKING

from PIL import Image

from samecar.data.images import UnreadableImageError, load_rgb
from samecar.gallery import adding
from samecar.gallery.crops import select_crops
from samecar.gallery.database import column
from samecar.gallery.filters import one_of
from samecar.gallery.folder import GalleryFolder
from samecar.gallery.linking import catch_up
from samecar.gallery.pictures import picture_id, picture_of, read_thumbnail
from samecar.gallery.records import Crop
from samecar.gallery.removing import finish_erasing
from samecar.gallery.tracks import chunks, embed_tracks
from samecar.gallery.vectors import VectorStore
from samecar.progress import with_progress

if TYPE_CHECKING:
    from samecar.model import Model

_TRACKS_AT_ONCE = 16_384


def reembed(folder: GalleryFolder, model: "Model") -> None:
    """Embed every crop again, going on from where a killed attempt stopped."""
    folder.database.check()
    with folder.linking(), folder.writing():
        finish_erasing(folder)
        new = folder.embeddings_by(model.fingerprint)
        model.save(new.folder)  # Even if it is the same, since the gallery's copy may be damaged.
        if folder.manifest.model != model.fingerprint:
            _fill(folder, new, model)
            folder.adopt(model.fingerprint)
        folder.drop_other_models()
    catch_up(folder)


def _fill(folder: GalleryFolder, new: VectorStore, model: "Model") -> None:
    database = folder.database
    with database.reading() as db:
        ids = column(db, "SELECT id FROM crops ORDER BY number")
        tracks = column(db, "SELECT number FROM tracks ORDER BY number")
    batches = chunks(ids, adding.BATCH)
    for batch in with_progress(batches, "Embedding", len(batches)):
        with database.reading() as db:
            crops = select_crops(db, one_of("id", set(batch) - set(new.get(db, batch))))
            vectors = list(model.embed(_image_of(db, crop) for crop in crops)) if crops else []
        with database.writing() as db:
            new.put(db, {crop.id: vector for crop, vector in zip(crops, vectors, strict=True)})
        new.flush(database, more_coming=True)
    new.flush(database, rebuild=True)
    for some in chunks(tracks, _TRACKS_AT_ONCE):
        with database.writing() as db:
            embed_tracks(db, new, some)


def _image_of(db: Connection, crop: Crop) -> Image.Image:
    """Return the original if its file still holds that picture, or else the thumbnail."""
    with suppress(UnreadableImageError):
        if crop.path and picture_id(original := load_rgb(crop.path)) == picture_of(crop.id):
            return original
    return load_rgb(BytesIO(read_thumbnail(db, crop.id)))
