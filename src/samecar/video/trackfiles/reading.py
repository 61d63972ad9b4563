"""From a track file of any format to the boxes of vehicles."""

import re
from collections import Counter
from decimal import Decimal
from pathlib import Path

import numpy as np

from samecar.arrays import Doubles, Ints, Mask
from samecar.data.boxes import sides
from samecar.errors import InputError, some
from samecar.progress import say
from samecar.video.files import Video
from samecar.video.frames import Size
from samecar.video.trackfiles.boxes import TrackedBoxes
from samecar.video.trackfiles.classes import vehicle_classes
from samecar.video.trackfiles.columns import Rows, indices_by_format
from samecar.video.trackfiles.folders import is_frame_file, read_folder
from samecar.video.trackfiles.json_files import read_json
from samecar.video.trackfiles.options import TrackOptions
from samecar.video.trackfiles.text import read_text

_WHOLE_NUMBER = re.compile(r"[-+]?\d{1,30}(\.0*|\.?\d*e\+?\d\d?)?", re.IGNORECASE)
# DeepStream's id for an untracked box has all 64 bits set.
_UNTRACKED = re.compile(rf"-\d+|nan|none|null|{2**64 - 1}|", re.IGNORECASE)
_UNREADABLE = {
    "is compressed. Unpack it first": ".gz .bz2 .xz .zip .7z .zst",
    "is not a text file. Save it as CSV": ".xlsx .xls .ods .npy .npz .pkl .parquet .pt .mat",
    "is XML, which is not read. Export the tracks in MOTChallenge format": ".xml",
}


def read_tracks(path: Path, video: Video, camera: str, options: TrackOptions) -> TrackedBoxes:
    """Read the boxes of the vehicles that a tracker followed through this video."""
    rows = _read_rows(path, video.path, options.format)
    frames = _video_frames(path, rows, options)
    corners = _corners(path, rows, video.size, options)
    names, ids = _labels(rows.columns["id"])
    labels, classes = _labels(np.char.lower(_or_blank(rows, "class").astype(str)))

    wanted = np.array([not _UNTRACKED.fullmatch(name) for name in names])[ids]
    if not wanted.any():
        raise InputError(f"{path}: no box has an id, so these are detections. Run a tracker.")
    wanted &= (corners[:, 2:] > corners[:, :2]).all(axis=1) & _is_of_camera(path, rows, camera)
    # Ground truth marks a box to be ignored with a confidence of 0.
    if (confidence := rows.columns.get("confidence")) is not None and confidence.any():
        if ignored := np.count_nonzero(wanted & (confidence == 0)):
            say(f"{path}: left out {ignored:,} of its boxes, for a confidence of 0.")
        wanted &= confidence != 0
    if not wanted.any():
        raise InputError(f"{path} has no box with an id, a width and a height.")

    table = np.column_stack([frames, ids, classes, corners])[wanted]
    table = table[np.lexsort(table[:, 2::-1].T)]
    table = table[np.append(True, np.diff(table, axis=0).any(axis=1))]
    (frames, ids, classes), corners = table[:, :3].T.astype(np.int64), table[:, 3:]
    ids, names = _number_tracks(path, frames, ids, classes, names, labels)

    kinds = _vehicle_kinds(path, ids, classes, corners, labels, options, rows.is_ground_truth)
    kept = np.array([kind is not None for kind in kinds])[ids]
    return TrackedBoxes(
        path,
        frames[kept],
        ids[kept],
        corners[kept],
        names,
        [kind or "" for kind in kinds],
        options,
        (rows.is_box_form_known and "x" not in rows.columns) or options.format is not None,
    )


def _read_rows(path: Path, video: Path, format_name: str | None) -> Rows:
    suffix = path.suffix.lower()
    if path.is_dir() or is_frame_file(path):
        return read_folder(path, video)
    if suffix in (".json", ".ottrk"):
        return read_json(path)
    for problem, suffixes in _UNREADABLE.items():
        if suffix in suffixes.split():
            raise InputError(f"{path} {problem}.")
    return read_text(path, format_name)


def _video_frames(path: Path, rows: Rows, options: TrackOptions) -> Ints:
    numbers = rows.columns["frame"].astype(np.int64)
    first = rows.first_frame if options.first_frame is None else options.first_frame
    if first is None:
        first = int(numbers.min() > 0)
        if not first:
            say(f"{path} has a frame 0, so its frames are taken to count from 0.")
    return numbers * (options.stride or 1) + 1 - first


def _corners(path: Path, rows: Rows, size: Size, options: TrackOptions) -> Doubles:
    def pair(across: str, down: str) -> Doubles:
        return np.column_stack([rows.columns[across], rows.columns[down]])

    if "right" in rows.columns:
        near, far = pair("left", "top"), pair("right", "bottom")
    else:
        extent = pair("width", "height")
        if "left" in rows.columns:
            near = pair("left", "top")
        elif "centre_x" in rows.columns:
            near = pair("centre_x", "centre_y") - extent / 2
        else:
            is_centre = "centre_x" in (indices_by_format(options.format) or ())
            near = pair("x", "y") - is_centre * extent / 2
        far = near + extent
    corners = np.hstack([near, far])
    if np.abs(corners).max() > 2:
        return corners * (options.factors(size) * 2)
    if (not rows.is_box_form_known or "x" in rows.columns) and options.format is None:
        raise InputError(
            f"{path}: its boxes run from 0 to 1, and may begin with a corner or the centre. Say "
            "which: --format mot, corners or centres."
        )
    return corners * (size * 2)


def _or_blank(rows: Rows, column: str) -> np.ndarray:
    return rows.columns.get(column, np.full(len(rows.columns["id"]), ""))


def _labels(cells: np.ndarray) -> tuple[list[str], Ints]:
    """Number a text column, in natural order. 7, 07 and 7.0 are one label."""
    texts = cells.tolist()
    cleaned = {text: _cleaned(text) for text in set(texts)}
    labels = sorted(set(cleaned.values()), key=lambda label: (len(label), label))
    codes = {label: code for code, label in enumerate(labels)}
    return labels, np.array([codes[cleaned[text]] for text in texts])


def _cleaned(cell: str) -> str:
    cell = cell.strip().strip('"')
    return str(int(Decimal(cell))) if _WHOLE_NUMBER.fullmatch(cell) else cell


def _is_of_camera(path: Path, rows: Rows, camera: str) -> Mask:
    """Pick one camera's rows from a file that has several. 41 is the camera c041."""
    cameras, codes = _labels(_or_blank(rows, "camera"))
    spellings = (camera, _cleaned(re.sub(r"^\D+", "", camera)))
    matches = [cameras.index(each) for each in spellings if each and each in cameras]
    if len(cameras) > 1 and not matches:
        raise InputError(
            f"{path} has the tracks of several cameras ({some(cameras)}), and --camera {camera} is "
            "none of them."
        )
    return codes == (matches[0] if matches else 0)


def _number_tracks(
    path: Path, frames: Ints, ids: Ints, classes: Ints, names: list[str], labels: list[str]
) -> tuple[Ints, list[str]]:
    """Some trackers number each class from 1, which shows as one id in two places at once."""
    is_twice = (np.diff(frames) == 0) & (np.diff(ids) == 0)
    for row in np.flatnonzero(is_twice & (np.diff(classes) == 0)):
        raise InputError(
            f"{path}: track {names[ids[row]]} has two boxes in frame {frames[row]}. Are these the "
            "tracks of several videos or classes? If the columns are not MOT's, use --format."
        )
    if not is_twice.any():
        return ids, names
    pairs, ids = np.unique(ids * len(labels) + classes, return_inverse=True)
    return ids, [f"{names[pair // len(labels)]}-{labels[pair % len(labels)]}" for pair in pairs]


def _vehicle_kinds(
    path: Path,
    ids: Ints,
    classes: Ints,
    corners: Doubles,
    labels: list[str],
    options: TrackOptions,
    is_ground_truth: bool,
) -> list[str | None]:
    """Give each track the class that most of its boxes have, or None if that is no vehicle."""
    votes = np.zeros((ids.max() + 1, len(labels)), np.int32)
    np.add.at(votes, (ids, classes), 1)
    width, height = sides(corners).T
    is_wide = {labels[n]: np.mean((width > height)[classes == n]) > 0.5 for n in np.unique(classes)}
    vehicles = vehicle_classes(path, is_wide, options.classes, is_ground_truth)
    voted = [labels[row.argmax()] if row.any() else None for row in votes]
    others = Counter(label for label in voted if label is not None and label not in vehicles)
    counts = some(f"{count:,} of class {label}" for label, count in others.most_common())
    if others.total() == votes.any(axis=1).sum():
        raise InputError(f"{path} has no vehicles. Its tracks are {counts}. See --classes.")
    if others:
        say(f"{path}: left out the tracks that are not vehicles: {counts}. See --classes.")
    return [None if label is None else vehicles.get(label) for label in voted]
