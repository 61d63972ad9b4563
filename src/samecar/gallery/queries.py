"""What a search is given: stored crops, kept uploads, images or embeddings of one vehicle."""

from collections.abc import Collection, Mapping, Sequence
from io import BytesIO
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np

from samecar.arrays import Floats, unit_rows
from samecar.data.images import load_rgb
from samecar.data.tracks import MAX_GAP_SECONDS
from samecar.errors import InputError
from samecar.gallery import verdicts
from samecar.gallery.crops import crops_with_pixels, select_crops
from samecar.gallery.database import scalar
from samecar.gallery.embeddings import Embeddings
from samecar.gallery.filters import check_capitals, one_of, totals
from samecar.gallery.matching import Near, View
from samecar.gallery.pictures import read_thumbnail
from samecar.gallery.records import Crop


class Query(NamedTuple):
    """Views of one vehicle. `camera` and `time` are those of the views that are not stored."""

    ids: Sequence[str] = ()
    """Of stored crops and kept uploads."""
    images: Mapping[str, Floats] = {}
    """Images' embeddings, by the IDs of their pixels."""
    vectors: Sequence[Floats] = ()
    camera: str | None = None
    time: float | None = None


class SortedQuery(NamedTuple):
    """A query, sorted by what the gallery knows of it."""

    mean: Floats
    picked: set[int]
    """The tracks of the crops that were given by ID."""
    recognised: dict[int, Near]
    """The tracks of the images that turn out to be stored."""
    unstored: View | None


def sort_query(db: Connection, embeddings: Embeddings, query: Query) -> SortedQuery:
    """Check a query, and find its embeddings and its own tracks."""
    check_capitals([query.camera], totals(db, "camera"))
    verdicts.require(db, query.ids)
    crops = select_crops(db, one_of("id", query.ids))
    stored = embeddings.get(db, [crop.id for crop in crops])
    images = {**_uploads(db, embeddings, set(query.ids) - set(stored)), **query.images}
    recognised: dict[int, Near] = {}
    unstored = list(query.vectors)
    for id, vector in sorted(images.items()):
        copies = [copy for copy in crops_with_pixels(db, id) if _may_be(copy, query)]
        recognised |= {copy.track_number: Near(copy.id, 1.0) for copy in copies}
        if not copies or (query.camera and not copies[0].camera):
            unstored.append(vector)
    views = [vector for _, vector in sorted((stored | images).items())] + [*query.vectors]
    if not views:
        raise InputError("A search needs at least one image.")
    _check_vectors(db, embeddings, query.vectors)
    view = View(_mean(unstored), query.camera, query.time) if unstored else None
    return SortedQuery(_mean(views), {crop.track_number for crop in crops}, recognised, view)


def _may_be(crop: Crop, query: Query) -> bool:
    """Whether a crop with the query's pixels is that sighting. People give times roughly."""
    apart = 0 if crop.time is None or query.time is None else abs(crop.time - query.time)
    return apart <= MAX_GAP_SECONDS and len({crop.camera, query.camera} - {None}) < 2


def _mean(vectors: Sequence[Floats]) -> Floats:
    return unit_rows(np.mean(vectors, axis=0))


def _check_vectors(db: Connection, embeddings: Embeddings, vectors: Sequence[Floats]) -> None:
    query = "SELECT length(vector) / 2 FROM track_embeddings WHERE model = ?"
    dimension = len(vectors) and scalar(db, query, embeddings.fingerprint)
    if dimension and (np.shape(vectors)[1:] != (dimension,) or not np.isfinite(vectors).all()):
        raise InputError(f"This gallery's vectors are rows of {dimension} finite numbers.")


def _uploads(db: Connection, embeddings: Embeddings, ids: Collection[str]) -> dict[str, Floats]:
    """An upload that an earlier model embedded has only its thumbnail to go by."""
    kept = verdicts.upload_vectors(db, ids, embeddings.fingerprint)
    older = [id for id in ids if id not in kept]
    thumbnails = [load_rgb(BytesIO(read_thumbnail(db, id))) for id in older]
    return {**kept, **dict(zip(older, embeddings.embed_query(thumbnails), strict=True))}
