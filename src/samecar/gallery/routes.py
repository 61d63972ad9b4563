"""Which camera can follow which, and how long the way between them takes."""

import math
import re
from collections.abc import Collection, Sequence
from os import PathLike
from pathlib import Path

import numpy as np

from samecar.arrays import Doubles, Ints
from samecar.association import legs
from samecar.data.tables import read_table
from samecar.data.tracks import Tracks
from samecar.errors import InputError, some
from samecar.gallery.filters import as_name, check_capitals
from samecar.progress import say

Route = tuple[str, str, float, float]
"""From, to, and the least and most seconds from one track's end to the next one's start."""

_HEADINGS = {
    "from": ("from_camera", "origin"),
    "to": ("to_camera", "destination"),
    "min_seconds": (),
    "max_seconds": (),
}
_CLOCK = re.compile(r"(\d+):([0-5]\d):([0-5]\d)")
_NUMBER = re.compile(r"-?\d+([.,]\d+)?([eE][+-]?\d\d?)?")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")


def read_routes(path: str | PathLike[str], cameras: Collection[str]) -> list[Route]:
    """Read a CSV with the columns from, to, min_seconds and max_seconds. An empty time is any."""
    table = read_table(Path(path), list(_HEADINGS), aliases=_HEADINGS)
    routes = []
    for row, cells in enumerate(table.rows()):
        where, origin, destination = table.where(row), *(as_name(cells[n]) for n in ("from", "to"))
        if not (origin and destination):
            raise InputError(f"{where}: a route needs both of its cameras.")
        least = _seconds(cells["min_seconds"], -math.inf, where)
        most = _seconds(cells["max_seconds"], math.inf, where)
        if least > most:
            raise InputError(f"{where}: min_seconds is more than max_seconds.")
        routes.append((origin, destination, least, most))
    named = {name for route in routes for name in route[:2]}
    check_capitals(sorted(named), cameras)
    if not any(set(route[:2]) <= set(cameras) for route in routes):
        known = some(cameras) or "it has none"
        raise InputError(f"{path}: no route joins two of the gallery's cameras ({known}).")
    if absent := named.difference(cameras):
        say(f"{path} names cameras that the gallery lacks: {some(sorted(absent))}.")
    if apart := set(cameras) - named:
        say(f"No route has these cameras, so their tracks stay alone: {some(sorted(apart))}.")
    return routes


def misfits(routes: Sequence[Route], tracks: Tracks, vehicle: Ints) -> dict[str, float | None]:
    """Find the routes' cameras at which no journey was linked, as a wrong clock would cause.

    If none of a camera's times fits any route, also give the seconds by which it seems ahead.
    """
    code = {name: code for code, name in enumerate(tracks.camera_names)}
    first, second = legs(vehicle, tracks.start)
    moves = tracks.camera[first] != tracks.camera[second]
    linked = {*tracks.camera[first[moves]].tolist(), *tracks.camera[second[moves]].tolist()}
    misses: dict[str, list[float]] = {}
    for origin, destination, least, most in routes:
        pair = code.get(origin, -2), code.get(destination, -2)
        if origin == destination or linked.issuperset(pair):
            continue
        ends, starts = tracks.end[tracks.camera == pair[0]], tracks.start[tracks.camera == pair[1]]
        if (late := _least_miss(ends, starts, least, most)) is not None:
            for name, ahead in ((destination, late), (origin, -late)):
                if code[name] not in linked:
                    misses.setdefault(name, []).append(ahead)
    return {name: min(found, key=abs) or None for name, found in misses.items()}


def _least_miss(ends: Doubles, starts: Doubles, least: float, most: float) -> float | None:
    """Return by how many seconds the arrival that comes nearest to fitting a route is too late."""
    ends, starts = ends[~np.isnan(ends)], np.sort(starts[~np.isnan(starts)])
    if not (len(ends) and len(starts)):
        return None
    after = np.searchsorted(starts, ends + least)
    gaps = starts[np.clip([after - 1, after], 0, len(starts) - 1)] - ends
    late = (gaps - gaps.clip(least, most)).ravel()
    return float(late[np.abs(late).argmin()])


def _seconds(cell: str, if_empty: float, where: str) -> float:
    if not cell:
        return if_empty
    if clock := _CLOCK.fullmatch(cell):
        return int(clock[1]) * 3600 + int(clock[2]) * 60 + int(clock[3])
    if _THOUSANDS.fullmatch(cell):
        raise InputError(f"{where}: {cell!r} may be thousands or a fraction. Write whole seconds.")
    if not _NUMBER.fullmatch(cell):
        raise InputError(f"{where}: {cell!r} is not a time. Write seconds, or H:MM:SS.")
    return float(cell.replace(",", "."))
