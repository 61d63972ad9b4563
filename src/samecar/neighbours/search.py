"""The nearest neighbours of each image, in memory that grows with the number of images."""

import numpy as np

from samecar.arrays import Ints
from samecar.errors import InputError
from samecar.neighbours.approximate import offer_likely
from samecar.neighbours.exhaustive import offer_each_other
from samecar.neighbours.inputs import Ids, as_codes
from samecar.neighbours.shortlists import Shortlists
from samecar.neighbours.space import Space

EXACT_UP_TO = 30_000_000
"""Rows times channels. Up to here, comparing every pair is the faster way."""
_NARROWEST = 512
"""Narrower features cost about as much, since each similarity must still be looked at."""
_SHORTEST_LIST = 30
"""Shorter lists have too few neighbours of neighbours to explore."""


def rank_neighbours(
    space: Space,
    k: int,
    cameras: Ids | None = None,
    camera_penalty: float = 0.0,
    tracks: Ids | None = None,
) -> Ints:
    """List `k` neighbours for each row: itself, the rest of its track, then the most similar.

    Rows from its own camera count as `camera_penalty` less similar. A large search is approximate.
    If it fails its check it tries harder, until an exact one costs no more.
    """
    if not 0 <= camera_penalty <= 2:
        raise InputError(f"camera_penalty must be from 0 to 2, not {camera_penalty}.")
    count, width = space.rows.shape
    camera_codes = as_codes(cameras, count, "cameras")
    track_codes = as_codes(tracks, count, "tracks")

    def start(length: int) -> Shortlists:
        lists = Shortlists.of_selves(min(length, count), camera_codes, camera_penalty)
        _offer_tracks(lists, space, track_codes)
        return lists

    effort = 1
    while count * max(width, _NARROWEST) > EXACT_UP_TO * effort**3:
        lists = start(max(k, _SHORTEST_LIST))
        if offer_likely(lists, space, effort):
            return lists.indices[:, :k]
        effort *= 2
    lists = start(k)
    offer_each_other(lists, np.arange(count), space)
    return lists.indices


def _offer_tracks(lists: Shortlists, space: Space, tracks: Ints) -> None:
    order = np.argsort(tracks, kind="stable")
    for members in np.split(order, np.flatnonzero(np.diff(tracks[order])) + 1):
        if len(members) > 1 and tracks[members[0]] >= 0:
            offer_each_other(lists, members, space[members])
    lists.scores[lists.indices >= 0] = np.inf
