"""The check that every command's output passes before any work starts."""

import mimetypes
import os
import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

from samecar.errors import InputError


class _Store(NamedTuple):
    """A kind of folder that samecar keeps. Users may put files with other names in it."""

    kind: str
    markers: tuple[str, ...]
    """Any one of these files shows that a folder is of this kind."""
    contents: tuple[str, ...]
    """Patterns for its other files and subfolders."""


_STORES = (
    _Store("gallery", ("gallery.json", "album.sqlite"), ("*.sqlite*", "model-" + "[0-9a-f]" * 16)),
    _Store("run", ("run.json",), ("*.json*", "report.*", "*.npy", "checkpoints", "cache")),
    _Store("study", (".study",), ("table.*", "seeds.csv", "plot.png", "cache")),
    _Store("survey", ("survey.json",), ()),
    _Store("model", ("card.json", "detector.json"), ("*.safetensors",)),
)
_OWN = (".lock", ".samecar")
# Readers take a file with one of these names as the description of its whole folder.
_CROP_RECORDS = ("samecar-crops.csv", "samecar-recording.json")
_NAMES_AN_IMAGE = re.compile(rb"\.(jpe?g|jfif|png|webp|bmp|tiff?|gif|p[pg]m)\b", re.IGNORECASE)


def check_output(
    path: str | os.PathLike[str],
    *,
    suffix: str | None = None,
    folder: bool = False,
    inputs: Iterable[str | os.PathLike[str] | None] = (),
    header: Sequence[str] = (),
) -> None:
    """Refuse an output that cannot be written, or that would replace something of value.

    Args:
        path: The file to write or, with `folder`, the folder to write in.
        suffix: The ending that the file's name must have, such as ".csv".
        folder: Whether `path` is a folder. Check each fixed file name inside it as well.
        inputs: What the command reads. None, and names that are not paths, are ignored.
        header: The output's columns, if it is a table. They tell an earlier result,
            which may be replaced, from any other file, which may not.
    """
    path = Path(path)
    real = Path(os.path.realpath(path))
    if suffix and path.suffix.lower() != suffix:
        raise InputError(f"{path}: the output must be a file whose name ends in {suffix}.")
    problem = (
        _input_problem(real, inputs)
        or _store_problem(real)
        or _store_problem(path.absolute().parent.resolve() / path.name)
        or _writing_problem(real, folder)
        or _content_problem(real, header)
    )
    if problem:
        raise InputError(f"{path} {problem}. Choose another place for the output.")


def _input_problem(path: Path, inputs: Iterable[str | os.PathLike[str] | None]) -> str | None:
    present = (each for each in inputs if each and os.path.exists(each))  # noqa: PTH110
    is_input = path.exists() and any(map(path.samefile, present))
    return "is an input of this command" if is_input else None


def _store_problem(path: Path) -> str | None:
    if path.name.lower() in _CROP_RECORDS:
        return "has a name that is reserved for describing a folder of crops"
    for entry in (path, *path.parents):
        for kind, markers, contents in _STORES:
            is_named = any(
                fnmatch(entry.name.lower(), name) for name in (*markers, *contents, *_OWN)
            )
            if is_named and any((entry.parent / marker).exists() for marker in markers):
                return f"belongs to the {kind} in {entry.parent}"
    return None


def _writing_problem(path: Path, folder: bool) -> str | None:
    if path.exists() and not (path.is_dir() if folder else path.is_file()):
        return "is not a folder" if folder else "is a folder or a device, not a file"
    above = next(each for each in (path if folder else path.parent, *path.parents) if each.exists())
    if not above.is_dir():
        return f"cannot be written, because {above} is a file"
    if not os.access(above, os.W_OK):
        return f"cannot be written, because {above} is read-only"
    return None


def _content_problem(path: Path, header: Sequence[str]) -> str | None:
    if not path.is_file():
        return None
    if (mimetypes.guess_type(path.name)[0] or "").startswith(("image/", "video/")):
        return "is a picture or a video"
    if path.suffix.lower() in (".npz", ".onnx", ".html") and not header:
        return None  # These results may mention images, and no reader takes them for a list.
    with path.open("rb") as file:
        beginning = file.read(2**20)
    heading = ",".join(header).encode()
    if header and beginning.splitlines()[:1] == [heading]:
        return None
    if _NAMES_AN_IMAGE.search(beginning.replace(b"\0", b"")):  # UTF-16 pads ASCII with zeros.
        return "is a list of images"
    # An earlier result may have had optional columns at its end.
    if header and beginning.strip() and not beginning.startswith(heading + b","):
        return "is not a table that this command wrote"
    return None
