"""Recognising a public benchmark, as it is downloaded."""

import re
from collections.abc import Callable
from pathlib import Path

from samecar.data.crops import Crops
from samecar.data.readers.download import Download
from samecar.data.readers.files import Found
from samecar.data.readers.foldered import read_market, read_veri
from samecar.data.readers.listed import read_vehicleid, read_veri_wild, read_vric
from samecar.errors import InputError, some

# Each is known by a folder of images or, where that name is too common, by one of its lists.
_SIGNS: dict[Callable[[Download], Crops], str] = {
    read_veri: r"image_(train|query|test)/",
    read_market: r"bounding_box_(train|test)/",
    read_vric: r"vric_(train|probe|gallery)\.txt",
    read_vehicleid: r"train_test_split/test_list_\d+\.txt",
    read_veri_wild: r"(train_test_split/)?test_\d+(_id)?_query\.txt",
}


def read_benchmark(root: Path, found: Found) -> Crops | None:
    """Read the benchmark in `root` or in a folder below it, if there is one."""
    names = {path[: path.rfind("/") + 1] for path in found.images}.union(found.others)
    signs = {reader: re.compile(f"(|.*?/){sign}") for reader, sign in _SIGNS.items()}
    held = {
        (match[1], reader)
        for reader, sign in signs.items()
        for name in names
        if (match := sign.fullmatch(name))
    }
    if len(held) > 1:
        folders = sorted(str(root / base) for base, _ in held)
        raise InputError(f"{root} holds several benchmarks. Give one of: {some(folders)}.")
    for base, reader in held:
        return reader(Download(root, base, found))
    return None
