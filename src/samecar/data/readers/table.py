"""A user's CSV of images."""

import math
import os
import re
import unicodedata
from dataclasses import replace
from datetime import tzinfo
from pathlib import Path
from typing import Any

from samecar.data.crops import NUMBER_COLUMNS, TEXT_COLUMNS, TIME_COLUMNS, Crops, Skipped, texts
from samecar.data.names import clean_name
from samecar.data.readers.entries import Entry, gather
from samecar.data.readers.files import is_image
from samecar.data.site_file import parse_zone
from samecar.data.skipping import refuse_too_many
from samecar.data.splits import split_name
from samecar.data.tables import Table, read_table
from samecar.data.times import parse_times
from samecar.errors import InputError

_ALIASES = {
    "path": "crop_path image_path img_path file_path file_name file image_name image_file image "
    "img crop",
    "vehicle": "vehicle_id identity vid pid",
    "camera": "camera_id camera_name cam cam_id cam_name sensor_id",
    "recording": "recording_id video video_id video_name clip clip_id sequence",
    "track": "track_id tracker_id tracking_id tracklet tracklet_id object_id",
    "time": "timestamp datetime time_utc timestamp_utc timestamp_ms captured_at capture_time ts",
    "time_zone": "tz utc_offset",
    "vehicle_class": "class_name class vehicle_type",
    "colour": "color vehicle_colour vehicle_color",
}
# How Python, R, SQL and spreadsheets write a missing value.
_MISSING = {"na", "n/a", "#n/a", "nan", "nat", "<na>", "none", "null", "\\n", "-"}
_CLOCK = re.compile(r"\d\d?:\d\d")
_ROUNDED_ID = re.compile(r"\d([.,]\d{1,5})?E\+[1-9]\d")


def read_csv(path: Path) -> Crops:
    """Read a table with a `path` column, absolute or relative to the table's own folder."""
    if is_image(path.name) or path.suffix.lower() in (".zip", ".tar", ".gz", ".xlsx", ".ods"):
        raise InputError(f"{path}: DATA must be a folder of images, unpacked, or a CSV file.")
    aliases = {name: others.split() for name, others in _ALIASES.items()}
    optional = [*TEXT_COLUMNS, *NUMBER_COLUMNS, "date", "time_zone"]
    table = read_table(path, ["path"], optional, aliases)
    columns, extra = _interpret(table)

    entries, missing = [], []
    rows: dict[str, int] = {}
    for row, typed in enumerate(table.columns["path"]):
        if not typed:
            missing.append(Skipped(table.where(row), "with no path"))
        elif name := _on_disk(path.parent, typed):
            entries.append(Entry(name, **{key: column[row] for key, column in columns.items()}))
            rows.setdefault(name, row)
        else:
            missing.append(Skipped(typed, "missing"))
    refuse_too_many(f"{path} (paths start from its own folder)", missing, len(table))
    kept = {heading: texts(cells[row] for row in rows.values()) for heading, cells in extra.items()}
    return replace(gather(path.parent, entries, missing), extra=kept)


def _interpret(table: Table) -> tuple[dict[str, Any], dict[str, list[str]]]:
    """Return the values of the columns that we use, and the text of the others."""
    columns: dict[str, Any] = dict(table.columns)
    extra = dict(table.extra)
    del columns["path"]
    _refuse_rounded_ids(table)
    for name in columns.keys() & {"track", "date", *NUMBER_COLUMNS}:
        columns[name] = ["" if cell.lower() in _MISSING else cell for cell in columns[name]]
    if "split" in columns:
        columns["split"] = [split_name(clean_name(cell)) for cell in columns["split"]]
    if "track" in columns:  # Trackers give -1 to every box that they did not track.
        columns["track"] = ["" if cell in ("-1", "-1.0") else cell for cell in columns["track"]]
    if dates := columns.pop("date", None):
        extra["date"] = dates
        columns["time"] = list(map(_with_date, dates, columns.get("time", [""] * len(dates))))
    if zones := columns.pop("time_zone", None):
        extra["time_zone"] = zones
    for name in columns.keys() & TIME_COLUMNS:
        columns[name] = parse_times(columns[name], table.where, _zones(table))
    if directions := columns.pop("direction", None):
        try:
            columns["direction"] = [_degrees(cell) for cell in directions]
        except ValueError:  # Words such as "inbound" are the user's own.
            extra["direction"] = directions
    return columns, extra


def _with_date(date: str, time: str) -> str:
    """Join a date and a time of day. A date with no time of day says too little to use."""
    if _CLOCK.match(time):
        return f"{date} {time}".strip()
    return time or (date if _CLOCK.search(date) else "")


def _zones(table: Table) -> list[tzinfo | None]:
    cells = table.columns.get("time_zone", [])
    zones: dict[str, tzinfo | None] = {}
    for cell in dict.fromkeys(cells):
        try:
            zones[cell] = None if not cell or cell.lower() in _MISSING else parse_zone(cell)
        except InputError as error:
            raise InputError(f"{table.where(cells.index(cell))}: {cell!r} {error}") from None
    return [zones[cell] for cell in cells]


def _degrees(cell: str) -> float:
    return float(cell.replace(",", ".")) % 360 if cell else math.nan


def _refuse_rounded_ids(table: Table) -> None:
    for name in ("vehicle", "camera", "recording", "track"):
        for row, cell in enumerate(table.columns.get(name, ())):
            if "E+" in cell and _ROUNDED_ID.fullmatch(cell):
                raise InputError(
                    f"{table.where(row)}: a spreadsheet has rounded the {name} ID to {cell}, so "
                    "different IDs may now be equal. Export the column again as text."
                )


def _on_disk(folder: Path, typed: str) -> str | None:
    """Return the path as this machine spells it. A Mac stores accents apart from their letters."""
    name = Path(typed.replace("\\", "/")).as_posix()
    normalised = (unicodedata.normalize(form, name) for form in ("NFC", "NFD"))
    for spelling in (name, *normalised, clean_name(name)):
        if os.path.isfile(folder / spelling):  # noqa: PTH113 (Path.is_file raises on long names)
            return spelling
    return None
