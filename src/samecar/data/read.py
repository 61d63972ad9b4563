"""From whatever a user gives as DATA to a table of crops."""

from dataclasses import replace
from pathlib import Path

from samecar.data.crops import Crops, Skipped
from samecar.data.readers.folder import read_folder
from samecar.data.readers.pattern import read_pattern
from samecar.data.readers.table import read_csv
from samecar.data.skipping import summarise
from samecar.errors import InputError

LISTING = "samecar-crops.csv"
"""A table with this name is read in place of the folder that holds it."""


def read(data: str | Path, pattern: str | None = None, *, need_labels: bool = False) -> Crops:
    """List the crops in a folder, a benchmark's root or a CSV. No image is opened.

    Args:
        data: The folder or CSV file.
        pattern: The folder's layout, such as `{camera}/{track}/*.jpg`.
        need_labels: Return only crops whose vehicle is known. Subfolders may then name vehicles.
    """
    path = Path(data).expanduser()
    if not path.exists():
        raise InputError(f"{path}: there is no such folder or file.")
    if not pattern and (path / LISTING).is_file():
        crops = read_csv(path / LISTING)
    elif path.is_dir():
        crops = read_pattern(path, pattern) if pattern else read_folder(path, need_labels)
    elif pattern:
        raise InputError(f"{path} is a file, and --pattern describes a folder.")
    else:
        crops = read_csv(path)
    if not len(crops):
        reasons = "".join(f" Skipped {line}." for line in summarise(crops.skipped))
        raise InputError(f"{path}: found no images.{reasons}")
    return _labelled(path, crops) if need_labels else crops


def _labelled(path: Path, crops: Crops) -> Crops:
    if crops.vehicle is None:
        raise InputError(
            f"{path}: this needs labels, and nothing says which vehicle each image shows. Give a "
            "subfolder for each vehicle, a CSV with a vehicle column, or a --pattern such as "
            "'{vehicle}_{camera}.jpg'."
        )
    known = crops.vehicle != ""
    unlabelled = [Skipped(name, "with no vehicle label") for name in crops.paths[~known]]
    return replace(crops.take(known), skipped=(*crops.skipped, *unlabelled))
