"""Cameras and their video files, from a folder or a site file."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from samecar.data.names import clean_name, natural_order
from samecar.data.readers.files import find_files
from samecar.data.site_file import CameraSettings, read_site
from samecar.errors import InputError, some

SITE_FILE = "site.toml"
_SUFFIXES = re.compile(
    r"\.(mp4|m4v|mov|mkv|webm|avi|asf|wmv|flv|3gp|ogv|mxf|mpe?g|vob|m2v|ps|ts|m2?ts|dav|"
    r"h?26[45]|hevc|mjpe?g)",
    re.IGNORECASE,
)
_DATE = re.compile(r"20\d\d([-_.]?)[01]\d\1[0-3]\d")


@dataclass(frozen=True)
class Camera:
    """A camera's settings, and its video files in order of name."""

    name: str
    files: list[Path]
    settings: CameraSettings


def site_file_of(videos: Path) -> Path | None:
    """The site file that was named, or that lies in the folder that was."""
    site = videos / SITE_FILE if videos.is_dir() else videos
    return site if site.suffix.lower() == ".toml" and site.is_file() else None


def find_cameras(videos: Path) -> list[Camera]:
    """Each subfolder is a camera. A site file may name others, or give them other videos."""
    if not (site := site_file_of(videos)) and not videos.is_dir():
        problem = "is one file" if videos.exists() else "does not exist"
        raise InputError(
            f"{videos} {problem}. Give a folder with a subfolder for each camera, or a {SITE_FILE}."
        )
    settings = read_site(site) if site else {}
    files = {name: _videos_in(each.videos) for name, each in settings.items() if each.videos}
    _check_unshared(files)
    if videos.is_dir():
        files |= _by_subfolder(videos, files)
    else:
        beside = {clean_name(each.name): each for each in videos.parent.iterdir() if each.is_dir()}
        for name in (settings.keys() - files.keys()) & beside.keys():
            files[name] = _videos_in([beside[name]])
    if empty := [name for name in settings if not files.get(name)]:
        raise InputError(f"{site}: no videos were found for the camera {some(empty)}.")
    if not files:
        raise InputError(f"{videos} has no videos, such as north/20250314_083000.mp4.")
    return [Camera(n, files[n], settings.get(n, CameraSettings())) for n in sorted(files)]


def _by_subfolder(root: Path, named: dict[str, list[Path]]) -> dict[str, list[Path]]:
    claimed = {file.resolve() for files in named.values() for file in files}
    found: dict[str, list[Path]] = {}
    for file in _videos_in([root]):
        folder, *below = file.relative_to(root).parts
        if file.resolve() in claimed or clean_name(folder) in named:
            continue
        if not below or _DATE.fullmatch(folder):
            raise InputError(
                f"{file} is not in a folder that names its camera. Give each camera a subfolder "
                f"of {root}, or list each camera's videos in a {SITE_FILE}."
            )
        found.setdefault(clean_name(folder), []).append(file)
    return found


def _check_unshared(files: dict[str, list[Path]]) -> None:
    owners: dict[Path, str] = {}
    for name, paths in files.items():
        for path in paths:
            if (owner := owners.setdefault(path.resolve(), name)) != name:
                raise InputError(f"{path} is listed for two cameras, {owner} and {name}.")


def _videos_in(places: Iterable[Path]) -> list[Path]:
    videos = set()
    for place in places:
        if not place.is_dir():
            videos.add(place)
            continue
        # A reader of crops sets videos aside, and so names them among what it skips.
        found = find_files(place)
        files = (place / name for name in [*found.others, *(each.path for each in found.skipped)])
        videos |= {file for file in files if _SUFFIXES.fullmatch(file.suffix)}
    return sorted(videos, key=natural_order)
