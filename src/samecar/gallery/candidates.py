"""The pairs of tracks that are worth comparing as one vehicle's."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from samecar.arrays import Floats, Ints
from samecar.data.crops import codes
from samecar.gallery.routes import Routes
from samecar.gallery.tracks import Track
from samecar.neighbours.search import rank_neighbours
from samecar.neighbours.space import Space
from samecar.neighbours.threads import spans

_NEIGHBOURS = 20
_NEIGHBOURS_A_ROUTE = 8
_TRACKS_AT_ONCE = 256
_CAMERA_PENALTY = 0.2


class Candidates(NamedTuple):
    """Pairs of rows, their dot products, and how many others a typical track could be."""

    pairs: Ints
    scores: Floats
    rivals: float


def among_all(tracks: Sequence[Track], vectors: Floats) -> Candidates:
    """Take each track's nearest."""
    cameras = codes(track.camera for track in tracks)
    near = rank_neighbours(Space.of(vectors), _NEIGHBOURS, cameras, _CAMERA_PENALTY)[:, 1:]
    scores = np.array([np.einsum("ij,ij->i", vectors, vectors[column]) for column in near.T]).T
    rows = np.repeat(np.arange(len(near)), near.shape[1])
    return Candidates(np.stack([rows, near.ravel()], axis=1), scores.ravel(), len(tracks) - 1)


def along_routes(tracks: Sequence[Track], vectors: Floats, routes: Routes) -> Candidates:
    """Take the nearest of those that each route leads to in time. An unknown time fits any."""
    starts, ends = np.array([track.span or (np.nan, np.nan) for track in tracks]).T
    by_camera = defaultdict(list)
    for row in np.argsort(ends):
        by_camera[tracks[row].camera].append(row)
    pairs, scores = [np.empty((0, 2), np.int64)], [np.empty(0, np.float32)]
    rivals = np.zeros(len(tracks))
    for cameras, ranges in routes.items():
        all_leaving, all_arriving = (np.array(by_camera[name], np.int64) for name in cameras)
        for span in spans(len(all_leaving), _TRACKS_AT_ONCE):
            leaving = all_leaving[span]
            for least, most in ranges:
                first, last = ends[leaving].min() + least, ends[leaving].max() + most
                times = starts[all_arriving]
                arriving = all_arriving[~((times < first) | (times > last))]
                gaps = starts[arriving] - ends[leaving, None]
                fits = ~((gaps < least) | (gaps > most) | (leaving[:, None] == arriving))
                rivals[leaving] += fits.sum(axis=1)
                rivals[arriving] += fits.sum(axis=0)
                tile = np.where(fits, vectors[leaving] @ vectors[arriving].T, -np.inf)
                rows, columns = _best_of_each_row(tile)
                pairs.append(np.stack([leaving[rows], arriving[columns]], axis=1))
                scores.append(tile[rows, columns])
    typical = float(rivals.sum() / max(1, np.count_nonzero(rivals)))
    return Candidates(np.concatenate(pairs), np.concatenate(scores), typical)


def _best_of_each_row(tile: Floats) -> tuple[Ints, Ints]:
    count = min(_NEIGHBOURS_A_ROUTE, tile.shape[1])
    best = np.argpartition(-tile, count - 1)[:, :count]
    rows, places = np.nonzero(np.isfinite(np.take_along_axis(tile, best, axis=1)))
    return rows, best[rows, places]
