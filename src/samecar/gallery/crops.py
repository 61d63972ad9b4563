"""Rows of the table of crops, and whether an incoming crop is new, known or a correction."""

import json
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, fields, replace
from itertools import count
from pathlib import Path
from sqlite3 import Connection
from typing import Any

from samecar.gallery.filters import one_of
from samecar.gallery.records import Crop, UnknownCropError


@dataclass(frozen=True)
class CropRow(Crop):
    """A crop with the columns that only the gallery uses."""

    track_start: float | None = None
    track_end: float | None = None
    added: float = 0
    track_number: int = 0

    @property
    def span(self) -> tuple[float | None, float | None]:
        """The times between which its track is known to have been in view."""
        return span_of([self.time, self.track_start, self.track_end])

    @property
    def track_key(self) -> tuple[object, ...]:
        """What decides which track it belongs to."""
        return self.camera, self.recording, self.track, self.time, self.span

    def public(self) -> Crop:
        return Crop(*(getattr(self, field.name) for field in fields(Crop)))


_COLUMNS = [field.name for field in fields(CropRow)]
_EXTRA = _COLUMNS.index("extra")


def span_of(times: Iterable[float | None]) -> tuple[float | None, float | None]:
    """Return the first and last of the times that are known."""
    known = [time for time in times if time is not None]
    return min(known, default=None), max(known, default=None)


def select_crops(db: Connection, where: str | None, rest: str = "") -> list[CropRow]:
    """Read the crops that meet a condition. `rest` may order and limit them."""
    rows = db.execute(f"SELECT {', '.join(_COLUMNS)} FROM crops WHERE {where or 'true'} {rest}")
    return [_from_cells(list(row)) for row in rows]


def stored_crops(db: Connection, ids: Sequence[str]) -> list[CropRow]:
    """Read these crops, which must all be there."""
    found = {crop.id: crop for crop in select_crops(db, one_of("id", ids))}
    if missing := [id for id in ids if id not in found]:
        raise UnknownCropError.of(missing)
    return [found[id] for id in ids]


def track_of(db: Connection, crop: str) -> int:
    """Return the number of a stored crop's track."""
    return stored_crops(db, [crop])[0].track_number


def crops_with_pixels(db: Connection, picture: str) -> list[CropRow]:
    """Read every sighting of one picture, whose IDs all begin with the picture's."""
    return select_crops(db, f"id >= '{picture}' AND id < '{picture}.'", "ORDER BY number")


def write_crop(db: Connection, crop: CropRow) -> None:
    """Insert a crop, or replace the one with its ID."""
    cells = [getattr(crop, name) for name in _COLUMNS]
    cells[_EXTRA] = json.dumps(crop.extra)
    marks = ", ".join("?" * len(cells))
    db.execute(f"REPLACE INTO crops ({', '.join(_COLUMNS)}) VALUES ({marks})", cells)


def _is_same_sighting(one: Crop, other: Crop) -> bool:
    """Whether nothing that is known of two crops with the same pixels tells them apart."""
    names = ["camera", "time"]
    if one.time is None or other.time is None:
        names += ["recording", "track"]
    pairs = ((getattr(one, name), getattr(other, name)) for name in names)
    return all(a is None or b is None or a == b for a, b in pairs)


def recognise(
    crop: CropRow, copies: Iterable[CropRow], correctable: Collection[str]
) -> CropRow | None:
    """Find an incoming crop among the stored ones with its pixels.

    A file in `correctable` is recognised even if its camera or time has changed: by its path, or
    by its name if the stored path has gone.
    """
    by_path = sorted(copies, key=lambda copy: copy.path != crop.path)
    same = (copy for copy in by_path if _is_same_sighting(copy, crop))
    corrected = (c for c in by_path if crop.path in correctable and _is_file_of(c, crop.path or ""))
    return next(same, None) or next(corrected, None)


def updated(stored: CropRow, crop: CropRow) -> CropRow:
    """Give a stored crop the facts that come with it now. Those that are left out stay."""
    facts = {name: value for name, value in vars(crop).items() if value is not None}
    for name in ("id", "added", "track_number"):
        del facts[name]
    if stored.path and Path(stored.path).exists():
        facts.pop("path", None)  # The incoming file is a copy, and the original has not moved.
    if crop.time not in (None, stored.time):
        facts |= {"track_start": crop.track_start, "track_end": crop.track_end}
    facts["extra"] = {**stored.extra, **crop.extra}
    return replace(stored, **facts)


def contradicts(old: Crop, new: Crop) -> bool:
    """Whether a fact has changed, and not merely become known."""
    facts = ((getattr(new, name), was) for name, was in vars(old).items() if name != "extra")
    is_kept = all(was is None or now == was for now, was in facts)
    return not (is_kept and old.extra.items() <= new.extra.items())


def unused_id(picture: str, copies: Iterable[Crop]) -> str:
    """Name a new sighting of a picture."""
    used = {copy.id for copy in copies}
    return next(id for n in count(1) if (id := f"{picture}-{n}" if n > 1 else picture) not in used)


def _is_file_of(stored: Crop, path: str) -> bool:
    old, new = Path(stored.path or ""), Path(path)
    return old == new or (old.name == new.name and not old.exists())


def _from_cells(cells: list[Any]) -> CropRow:
    cells[_EXTRA] = json.loads(cells[_EXTRA])
    return CropRow(*cells)
