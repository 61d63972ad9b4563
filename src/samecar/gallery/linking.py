"""Joining a gallery's tracks into vehicles."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise
from os import PathLike
from pathlib import Path

import numpy as np

from samecar.arrays import Floats
from samecar.errors import InputError
from samecar.gallery.agglomeration import Agglomeration, Group
from samecar.gallery.candidates import along_routes, among_all
from samecar.gallery.folder import GalleryFolder
from samecar.gallery.matching import least_similarity
from samecar.gallery.records import Link, Verdict
from samecar.gallery.routes import read_routes
from samecar.gallery.tracks import Track, gather, is_possible
from samecar.progress import say

# A search trusts one pair of crops. A join has the mean of many, and its rivals compete for it.
_LENIENCE = 6


def link(
    folder: GalleryFolder, routes_file: str | PathLike[str] | None, least: float | None
) -> list[Link]:
    """Return every track, by vehicle and then by time. Vehicles count from 1 as they appear."""
    if least is not None and not -1 <= least <= 1:
        raise InputError(f"A similarity is from -1 to 1, not {least}.")
    manifest, edition = folder.current()
    table = edition.table
    routes = None if routes_file is None else read_routes(Path(routes_file), table.cameras())
    verdicts = folder.album.verdicts()
    tracks, vectors, track_of = gather(table, {id for v in verdicts for id in (v.query, v.crop)})
    if not tracks:
        return []
    found = among_all(tracks, vectors) if routes is None else along_routes(tracks, vectors, routes)
    if least is None:
        least = least_similarity(manifest, found.rivals / _LENIENCE)
    say(f"Joining tracks whose mean similarity is {least:.3f} or more.")
    confirmed, rejected = _judged_pairs(verdicts, track_of)

    def may_share(rows: Sequence[int]) -> bool:
        if any(rejected[row].intersection(rows) for row in rows if row in rejected):
            return False
        return is_possible([tracks[row] for row in rows], routes)

    # On one camera any two vehicles look more alike, and few come by twice.
    has_cameras = len({track.camera for track in tracks}) > 1
    penalty = has_cameras * max(0, least - float(np.square(vectors.mean(axis=0)).sum()))
    singles = [
        Group([row], vectors[row], Counter([track.camera] if track.camera else []))
        for row, track in enumerate(tracks)
    ]
    vehicles = Agglomeration(singles, least, penalty, may_share)
    vehicles.propose(found.pairs[found.scores >= least].tolist())
    for pair in confirmed:
        vehicles.join(*pair)
    return _links(vehicles.finish(), tracks, vectors)


def _judged_pairs(
    verdicts: Sequence[Verdict], track_of: dict[str, int]
) -> tuple[list[tuple[int, int]], dict[int, set[int]]]:
    """A query's vehicle has its own track, if it is stored, and every track confirmed for it."""
    same: dict[str, set[int]] = defaultdict(set)
    other: dict[str, set[int]] = defaultdict(set)
    for verdict in verdicts:
        if verdict.query in track_of:
            same[verdict.query].add(track_of[verdict.query])
        if verdict.crop in track_of:
            (same if verdict.same else other)[verdict.query].add(track_of[verdict.crop])
    rejected: dict[int, set[int]] = {}
    for query, rows in same.items():
        for row in rows:
            rejected.setdefault(row, set()).update(other[query] - {row})
    return [pair for rows in same.values() for pair in pairwise(sorted(rows))], rejected


def _links(groups: Sequence[Group], tracks: Sequence[Track], vectors: Floats) -> list[Link]:
    def when(row: int) -> tuple[float, int]:
        return (tracks[row].span or (math.inf,))[0], row

    links = []
    for vehicle, group in enumerate(sorted(groups, key=lambda g: min(map(when, g.rows))), start=1):
        count = len(group.rows)
        for row in sorted(group.rows, key=when):
            track, own = tracks[row], vectors[row]
            mean = float(own @ (count * group.mean - own)) / (count - 1) if count > 1 else None
            start, end = track.span or (None, None)
            links.append(Link(vehicle, track.camera, track.recording, track.name, start, end, mean))
    return links
