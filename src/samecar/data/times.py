"""Times as people write them, to and from seconds since 1970 UTC."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo

import numpy as np
from dateutil import parser

from samecar.arrays import Doubles
from samecar.data.stamps import refuse_ambiguous_numbers, rewrite_stamps
from samecar.errors import InputError

_EXAMPLE = "2025-03-14T08:30:00+01:00"
# From 1980 to 2100. A smaller number is a frame, an offset or a spreadsheet's count of days.
_EPOCH_SECONDS = (315_532_800, 4_102_444_800)
_UNITS = {"s": 1, "min": 60, "h": 3600, "d": 86_400, "w": 604_800}
_NUMBER = re.compile(r"\d+([.,]\d+)?")
_YEAR_FIRST = re.compile(r"(\d{4})([/.:-])(\d\d?)\2(\d\d?)(?!\d)")
_YEAR_LAST = re.compile(r"(\d\d?)([/.-])(\d\d?)\2(\d{4}|(?<!-)\d\d)(?!\d)")
_DOTTED_CLOCK = re.compile(r"^[T _-](\d\d?)[._-](\d\d)[._-](\d\d)")
# The last number may be a counter. Python would read it as the hour.
_DATE_AND_NUMBER = re.compile(r"\d{4}-?\d\d-?\d\d[_-]\d\d?")
# Java and Go write the zone's name after its offset.
_NAME_AFTER_OFFSET = re.compile(r"([+-]\d\d:?\d\d|Z)(?:\[[\w/+-]+\]| [A-Z]{3,5})$")
_ORDINARY = re.compile(r":| [A-Z]{2,4}T$")
_HAS_MONTH_NAME = re.compile(r"jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec", re.IGNORECASE)


def parse_time(value: str | datetime | float) -> float:
    """Return seconds since 1970 UTC.

    Text with no zone is UTC. A datetime with none is local, as everywhere in Python.
    """
    if isinstance(value, datetime):
        return value.timestamp()
    if isinstance(value, str):
        return _seconds(parse_datetime(value))
    if not 0 <= value < _EPOCH_SECONDS[1]:
        raise InputError(f"{value} is not a time in seconds since 1970.")
    return float(value)


def parse_datetime(text: str) -> datetime:
    """Read a date and time. The result has a zone only if the text gives one."""
    return _parse(_without_stamps([text.strip()])[0], day_first=None)


def times_from_paths(paths: Sequence[str]) -> list[datetime | None]:
    """Read the times that one recorder put in its paths, such as `2025-03-14/08-30-02.mp4`.

    A time has a zone only if its path gives one. One that is ambiguous, even beside the others,
    raises InputError.
    """
    stamps = rewrite_stamps([path.replace("\\", "/") for path in paths])
    refuse_ambiguous_numbers(stamps, in_paths=True)
    day_first = _day_order(filter(None, stamps))
    return [None if stamp is None else _parse(stamp, day_first) for stamp in stamps]


def is_at_clock_change(moment: datetime) -> bool:
    """Whether this local time is repeated or skipped when its zone's clocks change."""
    return moment.replace(fold=0).utcoffset() != moment.replace(fold=1).utcoffset()


def parse_times(
    cells: Sequence[str], where: Callable[[int], str], zones: Sequence[tzinfo | None] = ()
) -> Doubles:
    """Read a column. Any one of its dates may settle the order of day and month for all.

    Empty cells give NaN. `where` names a row for a message. `zones` has each row's time zone,
    for times that state none.
    """
    cells = _without_stamps(cells)
    day_first = _day_order(cells)
    seconds = np.full(len(cells), np.nan)
    offsets: set[timedelta | None] = set()
    for row, cell in enumerate(cells):
        if not cell:
            continue
        try:
            moment = _parse(cell, day_first)
        except InputError as error:
            raise InputError(f"{where(row)}: {error}") from None
        if zones and moment.tzinfo is None:
            moment = moment.replace(tzinfo=zones[row])
            if is_at_clock_change(moment):
                raise InputError(
                    f"{where(row)}: the clocks changed around {cell!r}, so it is ambiguous. Give "
                    f"its offset, as in {moment.isoformat()}."
                )
        offsets.add(moment.utcoffset())
        if None in offsets and any(offsets):
            raise InputError(
                f"{where(row)}: at {cell!r}, some times have a zone and some have none. "
                f"Give every time its zone, as in {_EXAMPLE}."
            )
        seconds[row] = _seconds(moment)
    return seconds


def parse_duration(text: str) -> float:
    """Turn a length of time such as 30d into seconds."""
    if not (parts := re.fullmatch(r"(\d+(?:\.\d+)?) ?(s|min|h|d|w)", text.strip().lower())):
        raise InputError(f"{text!r} is not a length of time. Write it like 90s, 30min, 12h or 30d.")
    return float(parts[1]) * _UNITS[parts[2]]


def format_time(seconds: float | None, zone: tzinfo = UTC) -> str:
    """Write ISO 8601, to the millisecond where there is one. An unknown time is ""."""
    if seconds is None or math.isnan(seconds):
        return ""
    moment = datetime.fromtimestamp(round(seconds, 3), zone)
    text = moment.isoformat(timespec="milliseconds" if moment.microsecond else "seconds")
    return text.replace("+00:00", "Z") if zone is UTC else text


def _without_stamps(cells: Sequence[str]) -> list[str]:
    """Rewrite the cells that are written as in a file's name: with no colon or zone name."""
    stamps = rewrite_stamps(["" if _ORDINARY.search(cell) else cell for cell in cells])
    cells = [stamp or cell for stamp, cell in zip(stamps, cells, strict=True)]
    refuse_ambiguous_numbers(cells, in_paths=False)
    return cells


def _seconds(moment: datetime) -> float:
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _parse(text: str, day_first: bool | None) -> datetime:
    if _NUMBER.fullmatch(text):
        for per_second in (1, 1e3, 1e6, 1e9):
            seconds = float(text.replace(",", ".")) / per_second
            if _EPOCH_SECONDS[0] <= seconds < _EPOCH_SECONDS[1]:
                return datetime.fromtimestamp(seconds, UTC)
    is_number = _NUMBER.fullmatch(text) or _DATE_AND_NUMBER.fullmatch(text)
    moment = None if is_number else _parse_date(text, day_first)
    if moment is None or not 1970 <= moment.year < 2100:
        raise InputError(
            f"{text[:80]!r} is not a date and time. Write it like {_EXAMPLE}, or in seconds since "
            "1970. A frame number or a time of day alone will not do."
        )
    return moment


def _parse_date(text: str, day_first: bool | None) -> datetime | None:
    text = _NAME_AFTER_OFFSET.sub(r"\1", text)
    # Without a colon, Python would read the `-30` of `15-30` as a zone.
    if ":" in text or "-" not in text[10:]:
        with suppress(ValueError):
            return datetime.fromisoformat(text)
    if date := _YEAR_FIRST.match(text):
        year, _, month, day = date.groups()
    elif date := _YEAR_LAST.match(text):
        month, _, day, year = date.groups()
        if (shown := _day_comes_first(text)) is not None:
            day_first = shown
        if day_first is None and int(day) != int(month):
            raise InputError(
                f"{text!r} may have the day or the month first. Write it like {_EXAMPLE}."
            )
        if day_first:
            day, month = month, day
    elif not _HAS_MONTH_NAME.search(text):
        return None
    if date:
        # Left to itself, dateutil swaps a month and day that do not fit.
        if int(month) > 12:
            return None
        century = "20" if len(year) == 2 else ""
        clock = _DOTTED_CLOCK.sub(r" \1:\2:\3", text[date.end() :])
        text = f"{century}{year}-{month:0>2}-{day:0>2}{clock}"
    return _parse_words(text)


def _parse_words(text: str) -> datetime | None:
    # dateutil reads GMT+1 as POSIX does, an hour west. People mean east.
    text = re.sub(r"(GMT|UTC)(?=[+-]\d)", "", text)
    try:
        # It fills what is missing from a default, so two defaults show whether anything was.
        one, other = (
            parser.parse(text, default=datetime(2000 + n, n, n), tzinfos=_zone) for n in (1, 3)
        )
    except InputError:
        raise
    except (ValueError, ArithmeticError):
        return None
    return one if one == other else None


def _zone(name: str | None, offset: int | None) -> timezone | None:
    if offset is not None:
        return timezone(timedelta(seconds=offset))
    if name:
        raise InputError(f"the zone {name} may mean several. Give an offset, as in {_EXAMPLE}.")
    return None


def _day_order(texts: Iterable[str]) -> bool | None:
    """Whether the day comes first, if some of these dates show it and none disagrees."""
    orders = set(map(_day_comes_first, texts)) - {None}
    return orders.pop() if len(orders) == 1 else None


def _day_comes_first(text: str) -> bool | None:
    """What this date shows of the order, if anything. Dates with dots have the day first."""
    if not (date := _YEAR_LAST.match(text)):
        return None
    if int(date[3]) > 12:
        return False
    return True if int(date[1]) > 12 or date[2] == "." else None
