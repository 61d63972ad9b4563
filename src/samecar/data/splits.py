"""Which images are for learning, and which for scoring.

An image has one row. Where test sets overlap, its split names them all: `test_800+test_1600`.
"""

import re
from collections import Counter
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from samecar.arrays import Mask
from samecar.data.crops import Crops, texts
from samecar.errors import InputError, some

JOIN = "+"
_SYNONYMS = {
    "training": "train",
    "testing": "test",
    "probe": "query",
    "queries": "query",
    "valid": "val",
    "validation": "val",
}
_ROLE = re.compile(r"^(query|gallery)(?=_\d+$|$)")


@dataclass(frozen=True, eq=False)
class TestSet:
    """The images to score. `is_query` is None where no split says which are queries."""

    __test__: ClassVar[bool] = False

    name: str
    crops: Crops
    is_query: Mask | None


def split_name(text: str) -> str:
    """Spell a user's name for a split as we do."""
    name = text.strip().lower()
    return _SYNONYMS.get(name, name)


def split_sizes(crops: Crops) -> dict[str, int]:
    """Count the images of each split, with the smaller of numbered ones first."""
    sizes: Counter[str] = Counter()
    for cell, count in Counter(() if crops.split is None else crops.split).items():
        sizes.update({name: count for name in cell.split(JOIN) if name})
    return dict(sorted(sizes.items(), key=lambda size: (size[0] != "train", _number(size[0]))))


def for_learning(crops: Crops) -> Crops:
    """Return what may be learnt from: `train` alone where there are splits."""
    if crops.split is not None:
        if "train" not in (names := split_sizes(crops)):
            raise InputError(
                f"{crops.root}: only a split named train is learnt from, and this has "
                f"{some(names)}."
            )
        crops = crops.take(_within(crops, "train"))
    return crops.take(~distractors(crops))


def for_scoring(crops: Crops, split: str | None = None) -> TestSet:
    """Return the named test set; by default the smallest, or all images if there are no splits."""
    if crops.vehicle is None:
        raise InputError(f"{crops.root}: scoring needs to know each image's vehicle.")
    # A name of its own makes each distractor wrong for every query, other distractors included.
    crops = replace(crops, vehicle=texts(np.where(distractors(crops), crops.paths, crops.vehicle)))
    if crops.split is None and split in (None, "all"):
        return TestSet("all", crops, None)
    sets = _test_sets(crops)
    name = _find(crops, split, sets) if split else _default(crops, sets)
    query_splits = [part for part in sets[name] if part.startswith("query")]
    gallery = _within(crops, *(part for part in sets[name] if part not in query_splits))
    if not query_splits:
        return TestSet(name, crops.take(gallery), None)
    queries = _within(crops, *query_splits)
    if crops.camera is None:
        gallery &= ~queries  # No camera filter would stop a query from finding itself.
    if not gallery.any():
        raise InputError(f"{crops.root} has queries, but no gallery or test split to search.")
    rows = np.concatenate([np.flatnonzero(queries), np.flatnonzero(gallery)])
    return TestSet(name, crops.take(rows), np.arange(len(rows)) < queries.sum())


def choose(crops: Crops, split: str | None) -> Crops:
    """Return one split or test set, or with None every image. None comes twice."""
    if split is None:
        return crops
    choices = _test_sets(crops) | {name: [name] for name in split_sizes(crops)}
    return crops.take(_within(crops, *choices[_find(crops, split, choices)]))


def distractors(crops: Crops) -> Mask:
    """Mark Market-style `0000` images, which show no one vehicle."""
    if crops.layout != "market" or crops.vehicle is None:
        return np.zeros(len(crops), dtype=bool)
    return crops.vehicle == "0000"


def _test_sets(crops: Crops) -> dict[str, list[str]]:
    """Group the splits: `query_3000` and `gallery_3000` make up `test_3000`."""
    sets: dict[str, list[str]] = {}
    for name in split_sizes(crops):
        sets.setdefault(_ROLE.sub("test", name), []).append(name)
    return sets


def _default(crops: Crops, sets: dict[str, list[str]]) -> str:
    for beginning in ("test", "val"):
        for name in sets:
            if name.startswith(beginning):
                return name
    raise InputError(f"{crops.root} has no test split. Choose with --split from: {some(sets)}.")


def _find(crops: Crops, wanted: str, choices: dict[str, list[str]]) -> str:
    """Match a name, or the number alone by which papers know a benchmark's test set."""
    for name in (split_name(wanted), f"test_{_number(wanted)}"):
        if name in choices:
            return name
    known = f"Its splits are: {some(choices, 12)}." if choices else "It has no splits."
    raise InputError(f"{crops.root} has no split {wanted!r} for this. {known}")


def _number(name: str) -> int:
    digits = re.search(r"\d+", name)
    return int(digits[0]) if digits else 0


def _within(crops: Crops, *names: str) -> Mask:
    assert crops.split is not None
    inside = {cell for cell in set(crops.split) if not set(names).isdisjoint(cell.split(JOIN))}
    return np.array([cell in inside for cell in crops.split], dtype=bool)
