"""The nearest neighbours of each image, in memory that grows with the number of images."""

from itertools import combinations_with_replacement, product
from threading import Lock

import numpy as np

from samecar.arrays import Floats, Ints
from samecar.errors import InputError
from samecar.neighbours.inputs import Features, Ids, as_codes, as_pair, as_rows
from samecar.neighbours.shortlists import Shortlists, offer_tile
from samecar.neighbours.space import Space
from samecar.neighbours.threads import in_threads, spans

TILE = 1000


def nearest(
    queries: Features,
    gallery: Features | None,
    k: int,
    *,
    cameras: Ids | None = None,
    camera_penalty: float = 0.0,
    tracks: Ids | None = None,
) -> tuple[Ints, Floats]:
    """Return each query's `k` nearest gallery rows, best first, and their cosines.

    There are fewer columns if the gallery is smaller than `k`. With no gallery, the queries are
    searched among themselves as in `rank_neighbours`; the cosines never include the penalty.
    """
    if k < 1:
        raise InputError(f"k must be at least 1, not {k}.")
    if gallery is None:
        space = Space.of(as_rows(queries, "features"))
        indices = rank_neighbours(space, k, cameras, camera_penalty, tracks)
        cosines = space.between(np.arange(len(space) + 1) * indices.shape[1], indices.ravel())
        return indices, cosines.reshape(indices.shape)
    if cameras is not None or tracks is not None:
        raise InputError("cameras and tracks apply only to a search with no separate gallery.")
    asking, searched = map(Space.of, as_pair(queries, gallery))
    lists = Shortlists.empty(len(asking), min(k, len(searched)), np.empty(0, np.int64), 0)
    _offer_gallery(lists, np.arange(len(asking)), asking, searched)
    return lists.indices, lists.scores


def rank_neighbours(
    space: Space,
    k: int,
    cameras: Ids | None = None,
    camera_penalty: float = 0.0,
    tracks: Ids | None = None,
) -> Ints:
    """List `k` neighbours for each row: itself, the rest of its track, then the most similar.

    Rows from its own camera count as `camera_penalty` less similar.
    """
    if not 0 <= camera_penalty <= 2:
        raise InputError(f"camera_penalty must be from 0 to 2, not {camera_penalty}.")
    camera_codes = as_codes(cameras, len(space), "cameras")
    lists = Shortlists.of_selves(max(1, min(k, len(space))), camera_codes, camera_penalty)
    _offer_tracks(lists, space, as_codes(tracks, len(space), "tracks"))
    _offer_each_other(lists, np.arange(len(space)), space)
    return lists.indices


def _offer_tracks(lists: Shortlists, space: Space, tracks: Ints) -> None:
    order = np.argsort(tracks, kind="stable")
    for members in np.split(order, np.flatnonzero(np.diff(tracks[order])) + 1):
        if len(members) > 1 and tracks[members[0]] >= 0:
            _offer_each_other(lists, members, space[members])
    lists.scores[lists.indices >= 0] = np.inf


def _offer_each_other(lists: Shortlists, rows: Ints, space: Space) -> None:
    """Compare all pairs of `rows`, whose features are `space`, each pair once."""
    writing = Lock()

    def compare(pair: tuple[slice, slice]) -> None:
        first, second = pair
        tile = space[first].against(space[second])
        turned = np.ascontiguousarray(tile.T)
        with writing:
            offer_tile(lists, rows[first], rows[second], tile)
            if first != second:
                offer_tile(lists, rows[second], rows[first], turned)

    in_threads(compare, combinations_with_replacement(spans(len(rows), TILE), 2))


def _offer_gallery(lists: Shortlists, rows: Ints, queries: Space, gallery: Space) -> None:
    writing, candidates = Lock(), np.arange(len(gallery))

    def compare(pair: tuple[slice, slice]) -> None:
        asking, searched = pair
        tile = queries[asking].against(gallery[searched])
        with writing:
            offer_tile(lists, rows[asking], candidates[searched], tile)

    in_threads(compare, product(spans(len(queries), TILE), spans(len(gallery), 4 * TILE)))
