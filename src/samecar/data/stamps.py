"""Timestamps as cameras and recorders write them in the names of files and folders."""

import re
from collections.abc import Iterable, Sequence

from samecar.errors import InputError

_YEAR, _MONTH, _DAY = r"(?:19|20)\d\d", r"(?:0[1-9]|1[0-2])", r"(?:0[1-9]|[12]\d|3[01])"
_HOUR, _SIXTY = r"(?:[01]\d|2[0-3])", r"[0-5]\d"
# What may stand after the year, and after the month.
_DATE_MARKS = [*zip("-_./-_", "-_.///", strict=True), ("", ""), ("_", ""), ("", "/"), ("/", "")]
_YEAR_FIRST = "|".join(f"{_YEAR}{re.escape(a)}{_MONTH}{re.escape(b)}{_DAY}" for a, b in _DATE_MARKS)
_YEAR_LAST = "|".join(rf"\d\d?{mark}\d\d?{mark}{_YEAR}" for mark in ("-", "_", r"\."))

_PUNCTUATED_CLOCK = "|".join(
    [
        *(rf"(?:{_HOUR}|\d){mark}{_SIXTY}{mark}{_SIXTY}" for mark in ("-", "_", r"\.", ":", "/")),
        rf"{_HOUR}[hH]{_SIXTY}[mM]{_SIXTY}[sS]?",
        # A folder for each hour, as in Frigate's 08/gate/30.02.mp4.
        rf"{_HOUR}/(?:[^/]+/)?{_SIXTY}[-_.]{_SIXTY}(?![-_.]\d)",
    ]
)
_CLOCK = rf"{_PUNCTUATED_CLOCK}|{_HOUR}{_SIXTY}{_SIXTY}|{_HOUR}[-.:h]{_SIXTY}(?![-.:]?\d)"
# Far from its date, a clock needs punctuation: six bare digits are more often a counter.
_GAP = rf"[-_T ./]?|__|, | at | - |/{_HOUR}/|/(?:.*?[-_ /])??(?={_PUNCTUATED_CLOCK})"
_AFTER_CLOCK = (
    r"(?P<fraction>[.,]\d{1,9}|\d{3}|\d{6})?(?!\d)(?:\s?(?P<half>[AaPp][Mm])(?![A-Za-z]))?"
    r"(?:[ _]?(?P<zone>(?:GMT|UTC)(?:[+-]\d\d?(?::?\d\d)?)?|Z|\+\d\d(?:[-_:]?\d\d)?|-\d\d:\d\d)"
    r"(?![A-Za-z\d])|(?P<dashed>-\d+))?"
)
_STAMPS = [
    re.compile(rf"(?<!\d)(?P<date>{date})(?:{_GAP})(?P<clock>{_CLOCK}){_AFTER_CLOCK}")
    for date in (_YEAR_FIRST, _YEAR_LAST)
]
# Seconds since 1970, or thousandths and so on, from 2014 to 2033.
_EPOCH = re.compile(r"(?<![\dA-Za-z])1[4-9]\d{8}(?:\.\d+|(?:\d{3}){0,3})(?![\dA-Za-z])")
# Ten digits that may equally be a date and time, such as yymmddHHMM or yyyymmddHH.
_DAY_AND_MONTH = f"(?:{_DAY}{_MONTH}|{_MONTH}{_DAY})"
_BARE_DATE = re.compile(
    rf"(?:\d\d{_MONTH}{_DAY}|{_DAY_AND_MONTH}\d\d){_HOUR}{_SIXTY}"
    rf"|(?:{_YEAR}{_MONTH}{_DAY}|{_DAY_AND_MONTH}{_YEAR}){_HOUR}"
    rf"|{_MONTH}{_DAY}{_HOUR}{_SIXTY}{_SIXTY}"
)
_WESTERN_ZONE = re.compile(r"-(0[1-9]|1[0-2])(00|30)?")

STAMP = re.sub(r"\?P<\w+>", "?:", "|".join(each.pattern for each in (*_STAMPS, _EPOCH)))
"""A regular expression, with no groups, for a date and time that may span folders."""


def rewrite_stamps(paths: Sequence[str]) -> list[str | None]:
    """Rewrite the timestamp in each path as ordinary text, or give None where there is none.

    The paths are taken together, because one `-0013` shows that another's `-0100` is a counter.
    """
    stamps = [_search(path) if path else None for path in paths]
    endings = {stamp.groupdict().get("dashed") for stamp in stamps if stamp} - {None}
    may_be_zones = all(_WESTERN_ZONE.fullmatch(str(ending)) for ending in endings)
    return [_rewrite(stamp, may_be_zones) if stamp else None for stamp in stamps]


def refuse_ambiguous_numbers(stamps: Iterable[str | None], *, in_paths: bool) -> None:
    """Refuse a whole number that may be either seconds since 1970 or a date with no punctuation.

    A nearby number that cannot be a date shows that it counts seconds. Outside a path, where that
    is what a number is documented to mean, so does giving a time from 2014 to 2033.
    """
    doubtful: dict[str, str] = {}
    in_seconds = set()
    for number in filter(str.isdecimal, filter(None, stamps)):
        is_trusted = _EPOCH.fullmatch(number) and not (in_paths and len(number) == 10)
        if is_trusted or not _BARE_DATE.match(number):
            in_seconds.add(number[:2])
        else:
            doubtful.setdefault(number[:2], number)
    if unsettled := doubtful.keys() - in_seconds:
        number = doubtful[min(unsettled)]
        raise InputError(
            f"{number} may be a date, such as yymmddHHMM, or a count since 1970. Write a date like "
            f"20250314_083000, and a count like {number}.0. For crops, a --pattern such as "
            "'{yy}{month}{day}{hour}{minute}.jpg' reads a date as it is."
        )


def _search(path: str) -> re.Match[str] | None:
    """The file's own name counts before its folders. Of a start and an end, take the start."""
    name = path.rpartition("/")[2]
    for text in (name, path):
        year_first, year_last = (stamp.search(text) for stamp in _STAMPS)
        # In `14.03.2025/083002-07`, the clock passes for a month and a day.
        if year_first and year_last and year_first[0] in year_last[0]:
            return year_last
        if year_first or year_last:
            return year_first or year_last
    return _EPOCH.search(name)


def _rewrite(stamp: re.Match[str], may_be_zones: bool) -> str:
    if stamp.re is _EPOCH:
        return stamp[0]
    if stamp.re is _STAMPS[0]:
        digits = re.sub(r"\D", "", stamp["date"])
        date = f"{digits[:4]}-{digits[4:6]}-{digits[6:]}"
    else:
        date = stamp["date"].replace("_", "-")
    hour, *rest = re.findall(r"\d\d?", re.sub(r"/[^/]+/(?=\d\d\D\d\d$)", "/", stamp["clock"]))
    clock = ":".join([hour.zfill(2), *rest, "00"][:3])
    fraction = "." + stamp["fraction"].lstrip(".,") if stamp["fraction"] else ""
    half = f" {stamp['half']} " if stamp["half"] else ""
    zone = re.sub(r"(?<=\d)[-_]", ":", stamp["zone"] or "")
    if may_be_zones and stamp["dashed"]:
        zone = _dashed_zone(stamp)
    return f"{date} {clock}{fraction}{half}{zone}".strip()


def _dashed_zone(stamp: re.Match[str]) -> str:
    """Decide on `-07` or `-0700`. ISO 8601's `T` and four digits each speak for a zone."""
    is_iso, has_minutes = "T" in stamp[0], len(stamp["dashed"]) == 5
    if ":" in stamp["clock"] or (is_iso and has_minutes):
        return stamp["dashed"]
    if is_iso or has_minutes:
        raise InputError(
            f"in {stamp[0]!r}, {stamp['dashed']} may be a time zone or a counter. Leave a counter "
            "out with a --pattern such as '{time}-*.jpg', or write a zone as in "
            "2025-03-14T08:30:02-07:00."
        )
    return ""
