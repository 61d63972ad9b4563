"""Changing a gallery's model. It answers with the old one until the new one is whole."""

import math
from contextlib import suppress
from io import BytesIO
from typing import TYPE_CHECKING

from PIL import Image

from samecar.data.images import UnreadableImageError, load_rgb
from samecar.errors import InputError
from samecar.gallery.adding import BATCH, settle
from samecar.gallery.folder import GalleryFolder
from samecar.gallery.indexing import rebuild, refresh
from samecar.gallery.pictures import picture_id
from samecar.gallery.records import Crop
from samecar.gallery.removing import finish_erasing
from samecar.gallery.table import CropTable, crops_of
from samecar.progress import with_progress

if TYPE_CHECKING:
    from samecar.model import Model


def reembed(folder: GalleryFolder, model: "Model") -> None:
    """Embed every crop again, going on from where a killed attempt stopped."""
    with folder.writing():
        finish_erasing(folder)
        manifest, edition = folder.current()
        if manifest.model != model.fingerprint:
            _fill(folder, edition.table, folder.prepare(model), model)
            folder.adopt(model)
        else:
            model.save(edition.table.folder)  # In case the gallery's copy is damaged.
        folder.drop_other_models()
    settle(folder)


def stored_image(folder: GalleryFolder, crop: Crop) -> Image.Image:
    """Return the original if its file still holds that picture, or else the thumbnail."""
    with suppress(UnreadableImageError):
        if crop.path and picture_id(original := load_rgb(crop.path)) == crop.id:
            return original
    if (thumbnail := folder.album.thumbnail(crop.id)) is None:
        raise InputError(f"{folder.path} is damaged: {crop.id} has no thumbnail. Remove that crop.")
    return load_rgb(BytesIO(thumbnail))


def _fill(folder: GalleryFolder, old: CropTable, new: CropTable, model: "Model") -> None:
    done = set(new.select(["id"])["id"].to_pylist())
    batches = old.batches(["facts", "id", "added"], BATCH)
    for batch in with_progress(batches, "Embedding", math.ceil(old.count() / BATCH)):
        rows = batch.filter([id not in done for id in batch["id"].to_pylist()])
        if crops := crops_of(rows):
            vectors = model.embed([stored_image(folder, crop) for crop in crops])
            new.append(crops, vectors, rows["added"].to_pylist())
            refresh(new, more_coming=True)
    rebuild(new)
