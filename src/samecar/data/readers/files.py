"""Which files under a folder are images."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from samecar.data.crops import Skipped
from samecar.storage import RUN_MARKER

JPEG_SUFFIXES = (".jpg", ".jpeg", ".jpe", ".jfif")
SUFFIXES = (*JPEG_SUFFIXES, ".png", ".webp", ".bmp", ".tif", ".tiff", ".gif", ".ppm", ".pgm")
_OTHER_PICTURES = (".heic", ".heif", ".avif", ".jxl", ".jp2", ".dng")
_VIDEOS = (".mp4", ".mkv", ".avi", ".mov", ".webm")
# Thumbnails and deleted files that systems and network drives keep beside users' own.
_CLUTTER = {"__MACOSX", "@eaDir", "#recycle", "$RECYCLE.BIN", "System Volume Information"}


class Found(NamedTuple):
    """Paths from the folder that was searched, in order, with forward slashes."""

    images: list[str]
    others: list[str]
    skipped: list[Skipped]


def is_image(name: str) -> bool:
    """Judge by the name alone."""
    return name.lower().endswith(SUFFIXES)


def find_files(root: Path) -> Found:
    """List everything under `root` that is not hidden, through symbolic links too."""
    found = Found([], [], [])
    for path in sorted(_walk(root, "", frozenset(), found.skipped)):
        if is_image(path) and (printable := path.encode(errors="replace").decode()) != path:
            found.skipped.append(Skipped(printable, "with a name that is not UTF-8"))
        elif is_image(path):
            found.images.append(path)
        elif path.lower().endswith(_OTHER_PICTURES):
            found.skipped.append(Skipped(path, "in a format that needs converting to JPEG or PNG"))
        elif path.lower().endswith(_VIDEOS):
            found.skipped.append(Skipped(path, "video, which `samecar crops` turns into crops"))
        else:
            found.others.append(path)
    return found


def _walk(
    folder: Path, prefix: str, above: frozenset[Path], skipped: list[Skipped]
) -> Iterator[str]:
    real = folder.resolve()
    if real in above:
        return  # A link back to a folder that we are inside.
    try:
        with os.scandir(folder) as listing:
            entries = [(entry.name, _is_folder(entry)) for entry in listing]
    except OSError as error:
        skipped.append(Skipped(prefix or ".", f"not listed ({error.strerror})"))
        return
    if prefix and (RUN_MARKER, False) in entries:
        return  # A run that was written among the crops holds pictures of its own.
    # `samecar viewpoints` puts a contact sheet beside its table.
    sheets = {f"{name[:-4]}-sheet.jpg" for name, _ in entries if name.endswith(".csv")}
    for name, is_folder in entries:
        if name.startswith(".") or name in _CLUTTER or name in sheets:
            continue
        if is_folder:
            yield from _walk(folder / name, f"{prefix}{name}/", above | {real}, skipped)
        else:
            yield prefix + name


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # A link that leads to itself.
        return False
