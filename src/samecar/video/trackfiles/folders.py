"""Folders with a text file for each frame, as Ultralytics and DeepStream write."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from samecar.data.tables import read_lines
from samecar.errors import InputError, some
from samecar.video.trackfiles.columns import Rows

# Ultralytics writes VIDEO_FRAME.txt, and DeepStream APP_STREAM_FRAME.txt.
_FILE_NAME = re.compile(r"([^.].*)_(\d+)\.txt")
_DEEPSTREAM_SOURCE = re.compile(r"\d\d_\d\d\d")
# label id 0.0 0 0.0 left top right bottom ... The label may be empty or have spaces.
_KITTI_LINE = re.compile(r"((?:[^\d\s]\S* )*)(\d+ )?0\.0 0 0\.0((?: -?\d+\.?\d*){4})(?: .*)?")

Line = tuple[Path, int, str]


def is_frame_file(path: Path) -> bool:
    """Whether this is one of DeepStream's files, which says its frame only in its name."""
    return bool((name := _FILE_NAME.fullmatch(path.name)) and _DEEPSTREAM_SOURCE.fullmatch(name[1]))


def read_folder(path: Path, video: Path) -> Rows:
    """Read the files of one video."""
    folder = path / "labels" if (path / "labels").is_dir() else path
    sources: dict[str, list[tuple[int, Path]]] = defaultdict(list)
    for file in folder.iterdir() if folder.is_dir() else [path]:
        if name := _FILE_NAME.fullmatch(file.name):
            sources[name[1]].append((int(name[2]), file))
    if not sources:
        raise InputError(
            f"{path} has no file for each frame, such as {video.stem}_1.txt from Ultralytics or "
            "00_000_000000.txt from DeepStream."
        )
    if len(sources) > 1 and video.stem not in sources:
        raise InputError(
            f"{path} has the tracks of several videos ({some(sorted(sources))}), and none is "
            f"named {video.stem}. Give this video's files a folder of their own."
        )
    files = sorted(sources.get(video.stem) or next(iter(sources.values())))
    if not (lines := list(_lines(files))):
        raise InputError(f"{path} has no boxes.")
    return _deepstream(lines) if _KITTI_LINE.fullmatch(lines[0][2]) else _ultralytics(lines)


def _lines(files: list[tuple[int, Path]]) -> Iterator[Line]:
    for frame, file in files:
        yield from ((file, frame, text) for line in read_lines(file) if (text := line.strip()))


def _deepstream(lines: list[Line]) -> Rows:
    labels, ids, corners = [], [], []
    for file, _, text in lines:
        if not (cells := _KITTI_LINE.fullmatch(text)):
            raise InputError(f"{file}: {text[:80]!r} is not one of DeepStream's KITTI lines.")
        labels.append(cells[1])
        ids.append(cells[2] or "-1")
        corners.append(cells[3].split())
    boxes = dict(zip(("left", "top", "right", "bottom"), np.array(corners, float).T, strict=True))
    frames = np.array([frame for _, frame, _ in lines])
    return Rows({"frame": frames, "id": np.array(ids), "class": np.array(labels), **boxes}, 0)


def _ultralytics(lines: list[Line]) -> Rows:
    """A line is class, centre, size, a confidence if it was asked for, and an id if tracked."""
    rows = np.full((len(lines), 7), -1.0)
    for row, (file, _, text) in zip(rows, lines, strict=True):
        cells = text.split()
        try:
            row[: max(len(cells), 5)] = np.asarray_chkfinite(cells, float)
        except ValueError:
            raise InputError(
                f"{file}: {text[:80]!r} is not class, x, y, width, height and id, as Ultralytics "
                "writes for a model that finds boxes."
            ) from None
    has_confidence = (rows[:, 6] >= 0).any() or (rows[:, 5] % 1 != 0).any()
    boxes = dict(zip(("centre_x", "centre_y", "width", "height"), rows[:, 1:5].T, strict=True))
    ids, classes = (rows[:, n].astype(int).astype(str) for n in (6 if has_confidence else 5, 0))
    frames = np.array([frame for _, frame, _ in lines])
    return Rows({"frame": frames, "id": ids, "class": classes, **boxes})
