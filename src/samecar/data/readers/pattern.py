"""A folder whose layout the user describes, as in `{camera}/{track}/*.jpg`."""

import re
import unicodedata
from pathlib import Path
from typing import Any

from samecar.data.crops import Crops, Skipped
from samecar.data.readers.entries import Entry, gather
from samecar.data.readers.files import JPEG_SUFFIXES, SUFFIXES, find_files
from samecar.data.readers.names import NUMBERED_CAMERA
from samecar.data.splits import split_name
from samecar.data.stamps import STAMP, refuse_ambiguous_numbers, rewrite_stamps
from samecar.data.times import parse_times
from samecar.errors import InputError

_TOKEN = re.compile(r"(\{[^{}]*\}|\*+|\?)")
_TIME_PARTS = {
    "date": r"\d[\d_./-]{4,8}\d",
    "year": r"\d{4}",
    "yy": r"\d\d",
    **dict.fromkeys(("month", "day", "hour", "minute", "second"), r"\d\d?"),
}
_SHORT_DATE = re.compile(r"\d\d?([./])\d\d?\1\d\d(?=\D)")
_FIELDS = ("vehicle", "camera", "recording", "track", "split", "time", *_TIME_PARTS)
# A whole timestamp may span folders. Try it alone first, so that it takes no other field's text.
_WHOLE_TIMES = (STAMP, rf"(?:{STAMP})[^/]*?", rf"[^/]*?(?:{STAMP})[^/]*?")


def read_pattern(root: Path, pattern: str) -> Crops:
    """Read the images whose paths fit the pattern, and report those that do not."""
    found = find_files(root)
    fits = _match(pattern, found.images, {})
    if found.images and not fits:
        raise InputError(
            f"{root}: no image fits the pattern {pattern!r}. The first is {found.images[0]!r}."
        )
    # `12_cam_3` can be cut in two places. Prefer the one that gives a camera a camera's name.
    refits = _match(pattern, list(fits), {"camera": NUMBERED_CAMERA})
    if len(refits) == len(fits):
        fits = refits

    paths = list(fits)
    written = [_pop_time(fits[path]) for path in paths]
    cells = [stamp or text for stamp, text in zip(rewrite_stamps(written), written, strict=True)]
    refuse_ambiguous_numbers(cells, in_paths=True)
    times = parse_times(cells, lambda row: str(root / paths[row]))
    entries = (
        Entry(path, split=split_name(row.pop("split", "")), time=time, **row)
        for (path, row), time in zip(fits.items(), times, strict=True)
    )
    unfit = [Skipped(path, "not fitting the pattern") for path in found.images if path not in fits]
    return gather(root, entries, [*found.skipped, *unfit])


def _match(pattern: str, paths: list[str], forms: dict[str, str]) -> dict[str, dict[str, Any]]:
    """Return the fields of each path that fits. `forms` has expressions for some fields."""
    expressions = [_compile(pattern, _TIME_PARTS | forms)]
    if expressions[0].groupindex.keys() & {"time", *_TIME_PARTS} == {"time"}:
        expressions[:0] = [_compile(pattern, forms | {"time": time}) for time in _WHOLE_TIMES]
    fits = {}
    for path in paths:
        composed = unicodedata.normalize("NFC", path)
        if fit := next(filter(None, (each.fullmatch(composed) for each in expressions)), None):
            fits[path] = fit.groupdict()
    return fits


def _pop_time(fields: dict[str, Any]) -> str:
    """Take the parts of a date and time out of a path's fields, and join them."""

    def join(*names: str) -> str:
        parts = (fields.pop(name) for name in names if name in fields)
        return "-".join(part.zfill(2) if part.isdigit() else part for part in parts)

    if "yy" in fields:
        fields["year"] = "20" + fields.pop("yy")
    date, clock = join("date", "year", "month", "day"), join("hour", "minute", "second", "time")
    text = f"{date}/{clock}".strip("/")
    if short := _SHORT_DATE.match(text):
        example = short[1].join(["{yy}", "{month}", "{day}"])
        raise InputError(
            f"The date {short[0]} may have the year first or last. Say which in the --pattern, as "
            f"in {example}."
        )
    return text


def _compile(pattern: str, forms: dict[str, str]) -> re.Pattern[str]:
    tidy = unicodedata.normalize("NFC", pattern).replace("\\", "/").removeprefix("./")
    stem, suffix = _split_suffix(tidy)
    seen: set[str] = set()
    expression = ""
    for part in stem.split("/"):
        if part == "**":
            expression += "(?:[^/]+/)*"
            continue
        # What a name has to spare goes to its `*`, or else to its first field.
        value = "[^/]+?" if "*" in part else "[^/]+"
        for token in _TOKEN.split(part):
            name = _field(pattern, token)
            if name in seen:
                expression += f"(?P={name})"
            elif name:
                seen.add(name)
                expression += f"(?P<{name}>{forms.get(name, value)})"
            else:
                expression += {"*": "[^/]*", "?": "[^/]"}.get(token[:1], re.escape(token))
        expression += "/"
    ending = "[^/]+" if stem.endswith("**") else ""
    return re.compile((expression if ending else expression[:-1]) + ending + suffix)


def _split_suffix(pattern: str) -> tuple[str, str]:
    """Return the pattern without its suffix, and an expression for the suffixes that it means."""
    stem, dot, ending = pattern.rpartition(".")
    suffix = dot + ending.lower()
    if suffix in SUFFIXES:
        meant = JPEG_SUFFIXES if suffix in JPEG_SUFFIXES else (suffix,)
        return stem, f"(?i:{'|'.join(map(re.escape, meant))})"
    return pattern.removesuffix(".*"), r"\.[^./]+"


def _field(pattern: str, token: str) -> str | None:
    if "{" not in token and "}" not in token:
        return None
    name = token[1:-1].strip().lower()
    if token[0] + token[-1] != "{}" or name not in _FIELDS:
        known = ", ".join(f"{{{field}}}" for field in _FIELDS)
        raise InputError(f"The pattern {pattern!r} has {token!r}. It may use {known}, * and ?.")
    return name
