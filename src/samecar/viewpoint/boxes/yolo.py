"""YOLO text: a line a box, as class, centre x, centre y, width, height and perhaps a score."""

import math
from contextlib import suppress
from pathlib import Path

import yaml

from samecar.data.tables import read_lines
from samecar.errors import InputError
from samecar.viewpoint.boxes.records import Annotated, BoxFile, kinds_of
from samecar.viewpoint.parts import KINDS, Box

_CLASS_LISTS = ("classes.txt", "obj.names", "data.yaml", "dataset.yaml")
# Exports keep these beside the labels, though an image may have such a name too.
_NOTES = ("classes", "readme", "train", "val", "valid", "test")

Line = tuple[str, str, list[float]]
"""The image, the class and the numbers of one box."""


def read_yolo(path: Path) -> BoxFile:
    """Read a folder with a file for each image, or one file whose lines begin with an image."""
    if path.is_dir():
        files = {file.relative_to(path).as_posix(): file for file in _label_files(path)}
        lines = [line for name, file in files.items() for line in _lines(file, name)]
    else:
        files, lines = {}, _lines(path, None)
    names = _class_names(path, list(files.values()))
    kinds = kinds_of((names.get(label, label) for _, label, _ in lines), path)
    images = {name: Annotated(name) for name in files}
    for name, label, (x, y, width, height, *score) in lines:
        corners = x - width / 2, y - height / 2, x + width / 2, y + height / 2
        box = Box(kinds[names.get(label, label)], corners, *score)
        images.setdefault(name, Annotated(name)).boxes.append(box)
    return BoxFile(path, list(images.values()))


def _label_files(folder: Path) -> list[Path]:
    files = sorted(folder.rglob("[!.]*.[tT][xX][tT]"))
    return [f for f in files if f.name.lower().partition(".")[0] not in _NOTES or _has_boxes(f)]


def _has_boxes(file: Path) -> bool:
    with suppress(InputError):
        return bool(_lines(file, file.name))
    return False


def _lines(file: Path, image: str | None) -> list[Line]:
    found = []
    for number, line in enumerate(read_lines(file), start=1):
        if line.strip():
            try:
                found.append(_parse(line, image))
            except ValueError:
                first = "" if image else "the image's path, "
                raise InputError(
                    f"{file}, line {number} is not a YOLO box: {first}a class, then centre x, "
                    "centre y, width and height from 0 to 1, then perhaps a score. "
                    f"It reads {line.strip()[:80]!r}."
                ) from None
    return found


def _parse(line: str, image: str | None) -> Line:
    words = line.split()
    if image is None:
        # A path may hold spaces, so count from the end.
        has_score = len(words) > 6 and words[-6].isdigit()
        image, *words = line.strip().rsplit(maxsplit=6 if has_score else 5)
    label, numbers = words[0] if words else "", [float(word) for word in words[1:]]
    is_box = len(numbers) in (4, 5) and all(0 <= number <= 1.01 for number in numbers[:4])
    if not is_box or not math.isfinite(numbers[-1]):
        raise ValueError(line)
    return image, label.removesuffix(".0"), numbers


def _class_names(path: Path, files: list[Path]) -> dict[str, str]:
    """Name the class numbers by a list with the labels or up to two folders above them."""
    folder = (path if path.is_dir() else path.parent).resolve()
    places = dict.fromkeys([folder, *(file.parent for file in files), *folder.parents[:2]])
    lists = (place / name for place in places for name in _CLASS_LISTS)
    file = next((each for each in lists if each.is_file()), None)
    if file is None:
        names = list(KINDS)
    elif file.suffix == ".yaml":
        return _yaml_names(file)
    else:
        names = [line.strip() for line in read_lines(file) if line.strip()]
    return {str(number): name for number, name in enumerate(names)}


def _yaml_names(file: Path) -> dict[str, str]:
    try:
        names = yaml.safe_load("".join(read_lines(file)))["names"]
        pairs = names.items() if isinstance(names, dict) else enumerate(names)
        return {str(number): str(name) for number, name in pairs}
    except (yaml.YAMLError, KeyError, TypeError) as error:
        raise InputError(f"{file} needs `names`: a list of the classes.") from error
