"""What a reader knows of each image, and how that becomes one table."""

import math
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from samecar.data.crops import NUMBER_COLUMNS, TEXT_COLUMNS, Crops, Layout, Skipped, texts
from samecar.data.names import clean_name
from samecar.data.splits import JOIN
from samecar.errors import InputError


class Entry(NamedTuple):
    """One mention of an image."""

    path: str
    vehicle: str = ""
    camera: str = ""
    recording: str = ""
    track: str = ""
    split: str = ""
    time: float = math.nan
    vehicle_class: str = ""
    colour: str = ""
    direction: float = math.nan
    track_start: float = math.nan
    track_end: float = math.nan


def gather(
    root: Path, entries: Iterable[Entry], skipped: Iterable[Skipped] = (), layout: Layout = "own"
) -> Crops:
    """Make a table with one row an image, however often and in however many splits it is named."""
    rows: dict[str, Entry] = {}
    repeats = []
    for entry in entries:
        first = rows.setdefault(entry.path, entry)
        if first is entry:
            continue
        _check_agreement(root, first, entry)
        if entry.split in first.split.split(JOIN):
            repeats.append(Skipped(entry.path, "listed again"))
        else:
            rows[entry.path] = first._replace(split=first.split + JOIN + entry.split)

    clean = cache(clean_name)
    labels = {
        name: texts(clean(getattr(row, name)) for row in rows.values()) for name in TEXT_COLUMNS
    }
    numbers = {
        name: np.array([getattr(row, name) for row in rows.values()], np.float64)
        for name in NUMBER_COLUMNS
    }
    known: dict[str, Any] = {name: column for name, column in labels.items() if any(column)}
    known |= {name: column for name, column in numbers.items() if not np.isnan(column).all()}
    return Crops(root, texts(rows), **known, layout=layout, skipped=(*skipped, *repeats))


def _check_agreement(root: Path, first: Entry, second: Entry) -> None:
    if (first.split == "train") != (second.split == "train"):
        raise InputError(f"{root / first.path} is listed for both training and another split.")
    for name in ("vehicle", "camera"):
        one, other = (clean_name(getattr(entry, name)) for entry in (first, second))
        if one != other:
            raise InputError(
                f"{root / first.path} is listed twice, with {name} {one!r} and with {other!r}."
            )
