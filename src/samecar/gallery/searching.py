"""A search: from the views of one vehicle to the tracks that most probably show it."""

from collections.abc import Collection, Mapping
from itertools import groupby
from sqlite3 import Connection
from typing import TypedDict

from samecar.arrays import Floats
from samecar.errors import InputError
from samecar.gallery import verdicts
from samecar.gallery.crops import CropRow, select_crops
from samecar.gallery.database import column
from samecar.gallery.embeddings import Embeddings
from samecar.gallery.filters import MAX_ROWS, Names, all_of, between, on_cameras, one_of
from samecar.gallery.matching import NEAREST, Near, nearest_tracks, probabilities
from samecar.gallery.queries import Query, sort_query
from samecar.gallery.records import MATCH_PROBABILITY, Hit, Time
from samecar.gallery.tracks import spread

_MOST_CROPS_COMPARED = 16


class Scope(TypedDict, total=False):
    """Where and when a search looks, and how many tracks it lists: 10 by default."""

    in_cameras: Names | None
    after: Time | None
    before: Time | None
    top: int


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
    mean, picked, recognised, unstored = sort_query(db, embeddings, query)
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
