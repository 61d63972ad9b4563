"""Benchmarks with a folder for each split: VeRi-776, CityFlow, and sets in Market-1501's style."""

from pathlib import Path
from xml.etree import ElementTree

from samecar.data.crops import Crops
from samecar.data.readers.download import Download, read_list
from samecar.data.readers.entries import Entry
from samecar.data.readers.names import CONVERTED_NAME, named, without_junk
from samecar.errors import InputError

_VERI = {"image_train": "train", "image_query": "query", "image_test": "gallery"}
_MARKET = {"bounding_box_train": "train", "query": "query", "bounding_box_test": "gallery"}


def read_veri(download: Download) -> Crops:
    """Read VeRi-776 (Liu et al., 2016), or CityFlow, whose labels are in its XML alone."""
    entries: list[Entry] = []
    for folder, split in _VERI.items():
        part = folder.removeprefix("image_")
        labels = _read_labels(download.file(f"{part}_label.xml"))
        tracks = _read_tracks(download.file(f"{part}_track.txt"))
        if listing := download.file(f"name_{part}.txt"):
            names = [words[0] for words in read_list(listing)]
        else:
            names = [name for name, _ in labels] or _names_in(download, folder)
        label_of = dict(labels)
        for name in names:
            entry = named(Entry(download.image(folder, name), split=split), CONVERTED_NAME)
            label = label_of.get(name, {})
            entries.append(
                entry._replace(
                    vehicle=label.get("vehicleID", entry.vehicle),
                    camera=label.get("cameraID", entry.camera),
                    track=tracks.get(name, ""),
                )
            )
    return without_junk(download.crops(entries, "veri"))


def read_market(download: Download) -> Crops:
    """Read a set laid out as Market-1501 is (Zheng et al., 2015)."""
    entries = (
        named(Entry(download.image(folder, name), split=split), CONVERTED_NAME)
        for folder, split in _MARKET.items()
        for name in _names_in(download, folder)
    )
    return without_junk(download.crops(entries, "market"))


def _names_in(download: Download, folder: str) -> list[str]:
    prefix = f"{download.base}{folder}/"
    return [path.removeprefix(prefix) for path in download.found.images if path.startswith(prefix)]


def _read_labels(path: Path | None) -> list[tuple[str, dict[str, str]]]:
    if path is None:
        return []
    try:
        # The file declares gb2312, which the XML parser refuses in bytes and ignores in text.
        tree = ElementTree.fromstring(path.read_text(encoding="utf-8-sig", errors="replace"))
    except ElementTree.ParseError as error:
        raise InputError(f"{path} is cut off or damaged: {error}.") from error
    return [(item.attrib["imageName"], item.attrib) for item in tree.iterfind(".//*[@imageName]")]


def _read_tracks(path: Path | None) -> dict[str, str]:
    """Map image names to tracks. VeRi's lines begin with an ID, and CityFlow's with an image."""
    return {name: words[0] for words in read_list(path) for name in words} if path else {}
