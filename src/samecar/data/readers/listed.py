"""Benchmarks whose labels and splits are in lists: VehicleID, VERI-Wild and VRIC."""

import math
import re
from contextlib import suppress
from pathlib import Path

from samecar.data.crops import Crops
from samecar.data.readers.download import Download, read_list
from samecar.data.readers.entries import Entry
from samecar.data.tables import read_lines
from samecar.data.times import parse_time
from samecar.errors import InputError

_LISTS = "train_test_split"


def read_vehicleid(download: Download) -> Crops:
    """Read VehicleID (Liu et al., 2016). It has no cameras, and its test sets overlap."""
    sizes = _numbers(download, r"test_list_(\d+)\.txt")
    lists = {"train": "train_list", **{f"test_{size}": f"test_list_{size}" for size in sizes}}
    entries = (
        Entry(download.image("image", name), vehicle, split=split)
        for split, stem in lists.items()
        if (path := _list(download, stem))
        for name, vehicle, *_ in read_list(path, "image", "vehicle")
    )
    return download.crops(entries, "vehicleid")


def read_veri_wild(download: Download) -> Crops:
    """Read VERI-Wild (Lou et al., 2019), from its first lists or its later ones."""
    lists = {"train": _list(download, "train_list", "train_list_start0")}
    for size in _numbers(download, r"test_(\d+)(?:_id)?\.txt"):
        stems = (f"test_{size}", f"test_{size}_id")
        lists[f"query_{size}"] = _list(download, *(f"{stem}_query" for stem in stems))
        lists[f"gallery_{size}"] = _list(download, *stems)
    sightings = _sightings(download)

    def entry(split: str, name: str, *numbers: str) -> Entry:
        path = download.image("images", name)
        # The later lists number vehicles afresh in each file, so the folder is the true name.
        vehicle = path.split("/")[-2]
        listed_camera = numbers[1] if len(numbers) > 1 and not sightings else ""
        camera, time = sightings.get(path, (listed_camera, math.nan))
        return Entry(path, vehicle, camera, split=split, time=time)

    entries = (
        entry(split, *words) for split, path in lists.items() if path for words in read_list(path)
    )
    return download.crops(entries, "veri-wild")


def read_vric(download: Download) -> Crops:
    """Read VRIC (Kanacı et al., 2018)."""  # noqa: RUF002
    entries = (
        Entry(download.image(f"{part}_images", name), vehicle, camera, split=split)
        for split, part in {"train": "train", "query": "probe", "gallery": "gallery"}.items()
        if (path := download.file(f"vric_{part}.txt"))
        for name, vehicle, camera, *_ in read_list(path, "image", "vehicle", "camera")
    )
    return download.crops(entries, "vric")


def _list(download: Download, *stems: str) -> Path | None:
    return download.file(*(f"{folder}/{stem}.txt" for stem in stems for folder in (_LISTS, ".")))


def _numbers(download: Download, name: str) -> list[int]:
    """Find the sizes of the test sets from the names of their lists."""
    matches = (re.fullmatch(name, path.rpartition("/")[2]) for path in download.found.others)
    return sorted({int(match[1]) for match in matches if match})


def _sightings(download: Download) -> dict[str, tuple[str, float]]:
    """Read each image's camera and time. A header, if there is one, names no image."""
    sightings = {}
    path = _list(download, "vehicle_info")
    for line in read_lines(path) if path else ():
        name, camera, written, *_ = (cell.strip() for cell in f"{line};;".split(";"))
        time = math.nan
        with suppress(InputError):  # No protocol of this benchmark needs the time.
            time = parse_time(written)
        sightings[download.image("images", name)] = camera, time
    return sightings
