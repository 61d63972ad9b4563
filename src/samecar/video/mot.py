"""The MOTChallenge text format: frame, id, left, top, width, height and perhaps confidence."""

import re
from pathlib import Path

import numpy as np

from samecar.arrays import Doubles
from samecar.data.tables import read_lines
from samecar.errors import InputError

_FORM = "frame, id, left, top, width, height"
# What a header may call each column. Without one, this is their order.
_HEADINGS = (
    r"frame(id|idx|index|no|num|number)?",
    r"(track|tracker|object|obj|target)?id|track",
    r"(bb|bbox|box)?(left|x|x1|xmin)",
    r"(bb|bbox|box)?(top|y|y1|ymin)",
    r"(bb|bbox|box)?(width|w)",
    r"(bb|bbox|box)?(height|h)",
    r"conf|confidence|score",
)
_NUMBER = re.compile(r'"?-?\d+([.,]\d*)?(e[-+]?\d+)?"?', re.IGNORECASE)
_LARGEST = 2**53


def read_mot(path: Path) -> Doubles:
    """Return a row of six numbers for each box, or seven where there is a confidence."""
    lines = {n: line for n, line in enumerate(read_lines(path), 1) if line.strip(' ,;"\t\r\n')}
    first = next((n for n, line in lines.items() if sum(_are_numbers(line)) >= 4), None)
    if first is None:
        raise InputError(f"{path} has no boxes. Each line must begin: {_FORM}.")
    header = next((lines[n] for n in range(first - 1, 0, -1) if n in lines), "")
    columns = _columns(path, header, lines[first])
    delimiter = _delimiter(lines[first])
    # A spreadsheet that parts cells with something else may write decimal commas.
    comma = "," if delimiter == "," else "."
    # Joining two files repeats the header.
    numbers = [n for n, line in lines.items() if n >= first and line != header and line[0] != "#"]
    body = [lines[n].replace(",", comma) for n in numbers]
    if (rows := _parse(body, delimiter, columns)) is not None:
        return rows
    bad = next(
        n
        for n, line in zip(numbers, body, strict=True)
        if _parse([line], delimiter, columns) is None
    )
    raise InputError(
        f"{path}, line {bad}: expected numbers for {_FORM}, and found {lines[bad].strip()[:80]!r}."
    )


def _parse(lines: list[str], delimiter: str | None, columns: list[int]) -> Doubles | None:
    try:
        rows = np.loadtxt(lines, delimiter=delimiter, usecols=columns, quotechar='"', ndmin=2)
    except ValueError:
        return None
    is_sound = (np.abs(rows) < _LARGEST).all() and (rows[:, :2] % 1 == 0).all()
    return rows if is_sound and (rows[:, 0] >= 0).all() else None


def _columns(path: Path, header: str, first: str) -> list[int]:
    """Say where each of our columns is: by the header if there is one, and else by position."""
    names = [re.sub(r"[\W_]", "", cell.lower()) for cell in header.split(_delimiter(first))]
    places = [
        next((place for place, name in enumerate(names) if re.fullmatch(heading, name)), -1)
        for heading in _HEADINGS
    ]
    if places[0] < 0 or sum(map(bool, names)) < 6:
        places = list(range(7))
    if min(places[:6]) < 0:
        raise InputError(f"{path}: its header must have {_FORM}. It has {', '.join(names)}.")
    has_confidence = any(_are_numbers(first)[places[6] : places[6] + 1])
    return places if has_confidence else places[:6]


def _delimiter(line: str) -> str | None:
    return next((mark for mark in ";\t|," if mark in line.strip()), None)


def _are_numbers(line: str) -> list[bool]:
    return [bool(_NUMBER.fullmatch(cell.strip())) for cell in line.split(_delimiter(line))]
