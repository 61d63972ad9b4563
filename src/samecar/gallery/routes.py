"""Which camera can follow which, and how long the way between them takes."""

import math
import re
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from samecar.data.tables import read_table
from samecar.errors import InputError, some
from samecar.progress import say

Routes = dict[tuple[str, str], list[tuple[float, float]]]
"""For each pair of cameras, from and to, the ranges of seconds that the way may take."""

_CLOCK = re.compile(r"(\d+):([0-5]\d):([0-5]\d)")
_NUMBER = re.compile(r"-?\d+([.,]\d+)?([eE][+-]?\d\d?)?")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")


def read_routes(path: str | Path, cameras: Collection[str]) -> Routes:
    """Read a CSV with the columns from, to, min_seconds and max_seconds. An empty time is any."""
    table = read_table(path, ["from", "to", "min_seconds", "max_seconds"])
    routes: Routes = defaultdict(list)
    for row, cells in enumerate(table.rows()):
        where = table.where(row)
        if not (cells["from"] and cells["to"]):
            raise InputError(f"{where}: a route needs both of its cameras.")
        least = _seconds(cells["min_seconds"], -math.inf, where)
        most = _seconds(cells["max_seconds"], math.inf, where)
        if least > most:
            raise InputError(f"{where}: min_seconds is more than max_seconds.")
        routes[cells["from"], cells["to"]].append((least, most))
    if not any(set(pair) <= set(cameras) for pair in routes):
        known = some(cameras) or "it has none"
        raise InputError(f"{path}: no route joins two of the gallery's cameras ({known}).")
    if absent := {name for pair in routes for name in pair}.difference(cameras):
        say(f"{path} names cameras that the gallery lacks: {some(sorted(absent))}.")
    if apart := set(cameras).difference(name for pair in routes for name in pair):
        say(f"No route has these cameras, so their tracks stay alone: {some(sorted(apart))}.")
    return dict(routes)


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
