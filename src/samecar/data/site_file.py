"""`site.toml`: what a user knows about each camera. The file and all that is in it are optional."""

import difflib
import glob
import math
import re
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from datetime import UTC, datetime, time, timedelta, timezone, tzinfo
from pathlib import Path
from typing import Any, Literal
from zoneinfo import ZoneInfo, available_timezones

from samecar.data.names import clean_name
from samecar.data.times import is_at_clock_change, parse_datetime
from samecar.errors import InputError, some
from samecar.settings import read_toml

Point = tuple[float, float]

_OFFSET = re.compile(r"(?:UTC|GMT)?\s*([+-])(0?\d|1[0-4])(?::?([0-5]\d))?", re.IGNORECASE)


@dataclass(frozen=True)
class CameraSettings:
    """One `[cameras.NAME]` table. What it leaves out is empty or None."""

    videos: tuple[Path, ...] = ()
    """Files and folders that exist."""
    time_zone: tzinfo | None = None
    start: float | None = None
    """When its first video begins, in seconds since 1970 UTC."""
    position: Point | None = None
    """Latitude and longitude."""
    region: tuple[Point, ...] | None = None
    """The region of interest: a polygon's corners, in pixels from the top left."""
    role: Literal["entry", "exit"] | None = None


def read_site(path: str | Path, *, find_videos: bool = True) -> dict[str, CameraSettings]:
    """Return each camera's settings by its name.

    Without `find_videos`, `videos` is left empty, and so they need no longer exist.
    """
    path = Path(path)
    if not path.is_file():
        raise InputError(f"{path}: there is no such file.")
    document = read_toml(path)
    _check_names(document, ("cameras", "time_zone"), str(path))
    tables = document.get("cameras")
    if not (tables and isinstance(tables, dict) and all(type(t) is dict for t in tables.values())):
        raise InputError(f"{path} needs a table for each camera, headed like [cameras.north].")
    shared = {"time_zone": document["time_zone"]} if "time_zone" in document else {}
    readers: dict[str, Callable[[Any], Any]] = {
        "videos": lambda value: _videos(value, path.parent) if find_videos else (),
        "time_zone": parse_zone,
        "start": _start,
        "position": _position,
        "region": parse_region,
        "role": _role,
    }
    cameras, starts = {}, {}
    for heading, table in tables.items():
        if (name := clean_name(heading)) in cameras:
            raise InputError(f"{path} has the camera {name} twice.")
        where, values = f"{path}, camera {name}", {}
        _check_names(table, [field.name for field in fields(CameraSettings)], where)
        for key, value in (shared | table).items():
            try:
                values[key] = readers[key](value)
            except InputError as error:
                raise InputError(f"{where}: {key} = {value!r:.80} {error}") from None
        if start := values.pop("start", None):
            starts[name] = start.replace(tzinfo=start.tzinfo or values.get("time_zone"))
        cameras[name] = CameraSettings(**values)
    _check_starts(starts, path)
    for name, start in starts.items():
        seconds = start.replace(tzinfo=start.tzinfo or UTC).timestamp()
        cameras[name] = replace(cameras[name], start=seconds)
    return cameras


def roles_of(cameras: Mapping[str, CameraSettings]) -> dict[str, Literal["entry", "exit"]]:
    """Return the roles of the cameras that have one."""
    return {name: camera.role for name, camera in cameras.items() if camera.role}


def _check_names(table: dict[str, Any], known: Collection[str], where: str) -> None:
    for name in table.keys() - known:
        close = difflib.get_close_matches(name.lower(), known, n=1)
        hint = f"Did you mean {close[0]}?" if close else f"There are: {', '.join(known)}."
        if not close and isinstance(table[name], dict):
            hint = 'Head each camera like [cameras.north], or [cameras."10.0.0.7"] if it has dots.'
        raise InputError(f"{where}: there is no setting {name!r}. {hint}")


def _check_starts(starts: dict[str, datetime], path: Path) -> None:
    unzoned = [name for name, start in starts.items() if start.tzinfo is None]
    if unzoned and any(start.utcoffset() for start in starts.values()):
        raise InputError(
            f"{path}: the start of {some(unzoned)} has no zone, and others have one. "
            'Put a line like  time_zone = "Europe/Berlin"  at the top.'
        )
    for name, start in starts.items():
        if is_at_clock_change(start):
            raise InputError(
                f"{path}, camera {name}: the clocks changed around {start:%Y-%m-%d %H:%M}. "
                f"Give the start with its offset, like {start.isoformat()}."
            )


def _videos(value: Any, folder: Path) -> tuple[Path, ...]:
    found = []
    for name in value if isinstance(value, list) else [value]:
        if not isinstance(name, str) or not name:
            raise InputError('must be a file, a folder or a pattern like "north/*.mp4", or a list.')
        named = Path(name).expanduser()
        # A real name comes first, since recorders put [brackets] in theirs.
        matches = [named] if (folder / named).exists() else _matches(named, folder)
        if not matches:
            raise InputError(f"names nothing: there is no {folder / named}.")
        found += [folder / match for match in matches]
    return tuple(dict.fromkeys(found))


def _matches(pattern: Path, folder: Path) -> list[Path]:
    # Path.glob takes no absolute pattern.
    return sorted(map(Path, glob.glob(str(pattern), root_dir=folder, recursive=True)))  # noqa: PTH207


def parse_zone(value: Any) -> tzinfo:
    """Read a place or an offset. An error's message is to follow the value's name."""
    text = str(value).strip()
    if offset := _OFFSET.fullmatch(text):
        sign, hours, minutes = offset.groups("0")
        return timezone(int(f"{sign}1") * timedelta(hours=int(hours), minutes=int(minutes)))
    if text.upper() in ("UTC", "GMT", "Z"):
        return UTC
    # Only places: an abbreviation such as EST may or may not be meant to follow summer time.
    places = {name.lower(): name for name in available_timezones() if "/" in name}
    if name := places.get(text.lower().replace(" ", "_")):
        return ZoneInfo(name)
    raise InputError('is not a time zone. Write it like "Europe/Berlin" or "+01:00".')


def _start(value: Any) -> datetime:
    with suppress(InputError):
        moment = value if isinstance(value, datetime) else parse_datetime(str(value))
        # A day alone would be read as midnight.
        if moment.time() != time.min or re.search("00.?00", str(value)):
            return moment
    raise InputError("is not a date and time. Write it like 2025-03-14T08:30:00.")


def _position(value: Any) -> Point:
    # Maps copy a place as one piece of text.
    numbers = _numbers(value.split(",") if isinstance(value, str) else value)
    if len(numbers) != 2 or not (abs(numbers[0]) <= 90 and abs(numbers[1]) <= 180):
        raise InputError("must be latitude and longitude in degrees, like [52.52, 13.40].")
    return numbers[0], numbers[1]


def parse_region(value: Any) -> tuple[Point, ...]:
    """Read a box or a polygon. An error's message is to follow the value's name."""
    if len(box := _numbers(value)) == 4 and box[0] < box[2] and box[1] < box[3]:
        value = [[box[x], box[y]] for x, y in [(0, 1), (2, 1), (2, 3), (0, 3)]]
    corners = [_numbers(corner) for corner in value] if isinstance(value, list) else []
    if len(corners) < 3 or any(len(corner) != 2 for corner in corners):
        raise InputError("must be [left, top, right, bottom], or three or more corners [x, y].")
    if max(map(max, corners)) <= 1:
        raise InputError("must be in pixels, not in shares of the picture.")
    return tuple((x, y) for x, y in corners)


def _role(value: Any) -> str:
    if (role := str(value).strip().lower()) not in ("entry", "exit"):
        raise InputError('must be "entry" or "exit".')
    return role


def _numbers(value: Any) -> list[float]:
    """The value as a list of numbers, or an empty list if it is anything else."""
    try:
        numbers = [float(each) for each in value] if isinstance(value, list) else []
    except (TypeError, ValueError):
        return []
    return numbers if all(map(math.isfinite, numbers)) else []
