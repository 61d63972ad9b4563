"""Which crop each name in a box file means."""

import unicodedata
from collections import defaultdict

from samecar.data.crops import Crops
from samecar.errors import InputError, some
from samecar.viewpoint.boxes.records import Annotated, BoxFile

Key = tuple[str, ...]


def match_rows(file: BoxFile, crops: Crops, *, allow_others: bool = False) -> dict[int, Annotated]:
    """Return what the file says of each row that it names.

    A name may be the end of a crop's path, or a longer path to it from another machine.
    """
    finder = _Finder(crops, [image.name for image in file.images])
    matched: dict[int, Annotated] = {}
    unknown = []
    for image in file.images:
        rows = finder.rows(image.name)
        if len(rows) > 1:
            raise InputError(
                f"{file.path}: {image.name} could be {some(finder.paths[row] for row in rows)}. "
                "Name each image with its folders."
            )
        if not rows:
            unknown.append(image.name)
        elif rows[0] in matched:
            raise InputError(
                f"{file.path}: {matched[rows[0]].name} and {image.name} both name the image "
                f"{finder.paths[rows[0]]}."
            )
        elif rows[0] < len(crops):
            matched[rows[0]] = image
    if unknown and not (allow_others and matched):
        raise InputError(f"{file.path} names images that are not in {crops.root}: {some(unknown)}.")
    return matched


class _Finder:
    """Looks names up among the crops, and after them, the files that were skipped."""

    def __init__(self, crops: Crops, names: list[str]) -> None:
        self.paths = [*crops.paths, *(each.path for each in crops.skipped)]
        self._whole: dict[Key, list[int]] = defaultdict(list)
        self._endings: dict[Key, list[int]] = defaultdict(list)
        root, lengths = _key(f"{crops.root.resolve()}/x")[:-1], {len(_key(n)) for n in names}
        for row, path in enumerate(self.paths):
            self._whole[key := _key(path)].append(row)
            for ending in {(root + key)[-length:] for length in lengths}:
                self._endings[ending].append(row)

    def rows(self, name: str) -> list[int]:
        key = _key(name)
        longer = (self._whole.get(key[start:]) for start in range(1, len(key)))
        rows = self._whole.get(key) or self._endings.get(key) or next(filter(None, longer), [])
        # The extension matters only where it tells two images apart.
        suffix = name[name.rfind(".") :]
        return [row for row in rows if self.paths[row].endswith(suffix)] or rows


def _key(path: str) -> Key:
    """Split a path, less its extension and the folders by which YOLO parts labels from images."""
    *folders, name = unicodedata.normalize("NFC", path).replace("\\", "/").split("/")
    kept = (each for each in folders if each not in ("", ".", "..", "images", "labels"))
    return *kept, name.rpartition(".")[0] or name
