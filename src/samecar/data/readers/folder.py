"""A folder with no description: a benchmark, crops from videos, or a user's own."""

import re
from collections.abc import Callable
from pathlib import Path

from samecar.data.crops import Crops, Layout
from samecar.data.readers.benchmarks import read_benchmark
from samecar.data.readers.entries import Entry, gather
from samecar.data.readers.files import find_files
from samecar.data.readers.names import (
    CONVERTED_NAME,
    MARKET_NAME,
    VERI_NAME,
    named,
    says_camera,
    without_junk,
)
from samecar.data.readers.recordings import recorded_entries
from samecar.data.splits import split_name
from samecar.errors import InputError

_SPLITS = ("train", "val", "test", "query", "gallery")


def read_folder(root: Path, need_labels: bool) -> Crops:
    """Read what the folder's own files and names say, and guess nothing else."""
    found = find_files(root)
    if (benchmark := read_benchmark(root, found)) is not None:
        return benchmark
    recorded = recorded_entries(root, found)
    paths = [path for path in found.images if path not in recorded]
    folders = _Folders(paths)
    entries = [
        Entry(path, camera=folders.camera(path), split=folders.split(path)) for path in paths
    ]

    layout, naming = _naming(entries)
    if naming:
        entries = [named(entry, naming) for entry in entries]
    elif need_labels:
        vehicles = folders.vehicles(root)
        entries = [entry._replace(vehicle=vehicles[_parent(entry.path)]) for entry in entries]
    crops = gather(root, [*entries, *recorded.values()], found.skipped, layout)
    return without_junk(crops) if naming else crops


class _Folders:
    """Sorts the names of the folders above each image into split, camera and the rest."""

    def __init__(self, paths: list[str]) -> None:
        self._rest = {folder: folder.split("/") if folder else [] for folder in map(_parent, paths)}
        self._splits: dict[str, str] = {}
        self._cameras: dict[str, str] = {}
        inner = {folder: names for folder, names in self._rest.items() if folder}

        splits = {folder: _first(names, _says_split) for folder, names in inner.items()}
        # A lone `train` beside `bus` and `car` is a kind of vehicle.
        if len(set(splits.values()) - {""}) > 1:
            self._splits = splits
        cameras = {folder: _first(names, says_camera) for folder, names in inner.items()}
        if all(cameras.values()):
            self._cameras = cameras
        for folder, names in inner.items():
            used = (self._splits.get(folder), self._cameras.get(folder))
            self._rest[folder] = [name for name in names if name not in used]

    def split(self, path: str) -> str:
        return split_name(self._splits.get(_parent(path), ""))

    def camera(self, path: str) -> str:
        return self._cameras.get(_parent(path), "")

    def vehicles(self, root: Path) -> dict[str, str]:
        """Name each folder's vehicle, from the one level at which the other names differ."""
        deepest = max(map(len, self._rest.values()), default=0)
        levels = [
            level
            for level in range(deepest)
            if len({names[level] for names in self._rest.values() if level < len(names)}) > 1
        ]
        if len(levels) > 1:
            raise InputError(
                f"{root}: in {max(self._rest, key=len)!r}, which folder is the vehicle? "
                "Say so with a --pattern such as '{vehicle}/*/*.jpg'."
            )
        return {
            folder: names[levels[0]] if levels and levels[0] < len(names) else ""
            for folder, names in self._rest.items()
        }


def _naming(entries: list[Entry]) -> tuple[Layout, re.Pattern[str] | None]:
    """Find the benchmark whose kind of name nearly all the files have."""
    has_queries = any(entry.split == "query" for entry in entries)
    namings: dict[Layout, re.Pattern[str]] = {
        "veri": VERI_NAME,
        "market": CONVERTED_NAME if has_queries else MARKET_NAME,
    }
    names = [entry.path.rpartition("/")[2] for entry in entries]
    for layout, naming in namings.items():
        if sum(naming.match(name) is not None for name in names) > 0.9 * len(names):
            return layout, naming
    return "own", None


def _parent(path: str) -> str:
    return path.rpartition("/")[0]


def _says_split(folder: str) -> bool:
    return split_name(folder) in _SPLITS


def _first(names: list[str], test: Callable[[str], bool]) -> str:
    return next(filter(test, names), "")
