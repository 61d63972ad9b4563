"""A search: from the views of one vehicle to the tracks that most probably show it."""

from collections.abc import Collection, Mapping, Sequence
from io import BytesIO
from itertools import groupby
from sqlite3 import Connection
from typing import NamedTuple, TypedDict

import numpy as np

from samecar.arrays import Floats, unit_rows
from samecar.data.images import load_rgb
from samecar.errors import InputError
from samecar.gallery import verdicts
from samecar.gallery.crops import CropRow, crops_with_pixels, is_same_sighting, select_crops
from samecar.gallery.database import column, scalar
from samecar.gallery.embeddings import Embeddings
from samecar.gallery.filters import (
    MAX_ROWS,
    Names,
    all_of,
    between,
    check_capitals,
    on_cameras,
    one_of,
    totals,
)
from samecar.gallery.matching import NEAREST, Near, View, nearest_tracks, probabilities
from samecar.gallery.pictures import read_thumbnail
from samecar.gallery.records import MATCH_PROBABILITY, Crop, Hit, Time
from samecar.gallery.tracks import spread

_MOST_CROPS_COMPARED = 16


class Query(NamedTuple):
    """Views of one vehicle. `camera` and `time` are those of the views that are not stored."""

    ids: Sequence[str] = ()
    """Of stored crops and kept uploads."""
    images: Mapping[str, Floats] = {}
    """Images' embeddings, by the IDs of their pixels."""
    vectors: Sequence[Floats] = ()
    camera: str | None = None
    time: float | None = None


class Scope(TypedDict, total=False):
    """Where and when a search looks, and how many tracks it lists: 10 unless told."""

    in_cameras: Names | None
    after: Time | None
    before: Time | None
    top: int


class _Views(NamedTuple):
    """A query, sorted by what the gallery knows of it."""

    mean: Floats
    picked: set[int]
    """The tracks of the crops that were given by ID."""
    recognised: dict[int, Near]
    """The tracks of the images that turn out to be stored."""
    unstored: View | None


def find_hits(
    db: Connection,
    embeddings: Embeddings,
    query: Query,
    keep_judged: bool,
    *,
    in_cameras: Names | None = None,
    after: Time | None = None,
    before: Time | None = None,
    top: int = 10,
) -> list[Hit]:
    """List the most probable tracks, and then the most alike."""
    where = all_of(on_cameras(db, in_cameras), between(after, before))
    if not 0 < top <= MAX_ROWS:
        raise InputError(f"top must be from 1 to {MAX_ROWS:,}, not {top}.")
    mean, picked, recognised, unstored = _sort_views(db, embeddings, query)
    own = sorted({*picked, *recognised})
    nearest = nearest_tracks(db, embeddings, mean, NEAREST + len(own))
    chance = probabilities(db, embeddings, own, unstored, list(nearest))
    chance |= dict.fromkeys(recognised, 1.0)

    ranked = _passing(db, chance.keys() - picked, where)
    if sum(chance[track] > 0 for track in ranked) < top and (where or top > NEAREST):
        nearest = nearest_tracks(db, embeddings, mean, top + top // 2 + len(own), where)
        ranked |= nearest.keys() - picked
    elif not where:
        ranked |= nearest.keys() - picked
    nearest |= recognised
    cosine = {track: near.cosine for track, near in nearest.items()}
    shown = sorted(ranked, key=lambda t: (-chance.get(t, 0), -cosine.get(t, -1), t))[:top]

    subjects = verdicts.subjects_of(db, [*query.ids, *query.images]).union(own)
    judged = verdicts.Verdicts(db).about(subjects)
    if keep_judged:
        shown += _passing(db, judged.keys() - shown, where)
    best = _best_crops(db, embeddings, mean, shown, nearest, where)
    if keep_judged:
        confirmed = [track for track, same in judged.items() if same and track not in best]
        best |= _best_crops(db, embeddings, mean, confirmed, nearest, None)
    vehicle = dict(db.execute(f"SELECT number, vehicle FROM tracks WHERE {one_of('number', best)}"))
    hits = [
        Hit(
            **vars(crop.public()),
            similarity=similarity,
            probability=chance.get(track, 0.0),
            match=chance.get(track, 0.0) >= MATCH_PROBABILITY,
            vehicle=vehicle[track],
            same=judged.get(track),
            is_query=track in recognised,
        )
        for track, (crop, similarity) in best.items()
    ]
    return sorted(hits, key=lambda hit: (-hit.probability, -hit.similarity, hit.id))


def _sort_views(db: Connection, embeddings: Embeddings, query: Query) -> _Views:
    check_capitals([query.camera], totals(db, "camera"))
    verdicts.require(db, query.ids)
    crops = select_crops(db, one_of("id", query.ids))
    stored = embeddings.get(db, [crop.id for crop in crops])
    images = {**_uploads(db, embeddings, set(query.ids) - set(stored)), **query.images}
    recognised, unstored = {}, list(query.vectors)
    for id, vector in sorted(images.items()):
        given = Crop(id, camera=query.camera, time=query.time)
        copies = [copy for copy in crops_with_pixels(db, id) if is_same_sighting(copy, given)]
        recognised |= {copy.track_number: Near(copy.id, 1.0) for copy in copies}
        if not copies or (query.camera and not copies[0].camera):
            unstored.append(vector)
    if not (
        views := [vector for _, vector in sorted((stored | images).items())] + [*query.vectors]
    ):
        raise InputError("A search needs at least one image.")
    _check_vectors(db, embeddings, query.vectors)
    view = View(_mean(unstored), query.camera, query.time) if unstored else None
    return _Views(_mean(views), {crop.track_number for crop in crops}, recognised, view)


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


def _passing(db: Connection, tracks: Collection[int], where: str | None) -> set[int]:
    """Return the tracks that have a crop that meets a condition."""
    if not where:
        return set(tracks)
    return set(column(db, f"SELECT track_number FROM crops WHERE {_of_tracks(tracks, where)}"))


def _of_tracks(tracks: Collection[int], where: str | None) -> str | None:
    """The plus sign keeps SQLite from reading a whole camera's index for a few tracks."""
    return all_of(one_of("track_number", tracks), where and f"+({where})")


def _best_crops(
    db: Connection,
    embeddings: Embeddings,
    vector: Floats,
    tracks: Collection[int],
    nearest: Mapping[int, Near],
    where: str | None,
) -> dict[int, tuple[CropRow, float]]:
    """Of each track's crops that meet a condition, return the most alike and its cosine."""
    crops = select_crops(db, _of_tracks(tracks, where), "ORDER BY track_number, time, id")
    compared: list[CropRow] = []
    for track, group in groupby(crops, lambda crop: crop.track_number):
        members, near = list(group), nearest.get(track)
        compared += spread(members, _MOST_CROPS_COMPARED)
        compared += (crop for crop in members if near and crop.id == near.crop)
    vectors = embeddings.get(db, {crop.id for crop in compared})
    scored = [(crop, min(1.0, float(vectors[crop.id] @ vector))) for crop in compared]
    return {crop.track_number: (crop, s) for crop, s in sorted(scored, key=lambda pair: pair[1])}
