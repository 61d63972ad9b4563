"""What the names of files and folders say without being asked."""

import re
from dataclasses import replace

from samecar.data.crops import Crops, Skipped
from samecar.data.names import clean_name
from samecar.data.readers.entries import Entry

NUMBERED_CAMERA = r"(?i:(?:c|cam|camera)[ _-]?\d+)"
_CAMERA = re.compile(rf"{NUMBERED_CAMERA}|(?i:cam(era)?\d*[ _-].+|.+[ _-]cam(era)?[ _-]?\d*)")

# Strict enough that a date or a frame number at the start of a user's name is no vehicle.
VERI_NAME = re.compile(r"(-1|\d{4,5})_(c\d{3})_\d+(_\d+)?\.")
MARKET_NAME = re.compile(r"(-1|\d{4})_(c\d+)(s\d+_\d+_\d+|_f\d+)\.")
# For a folder that is laid out as a benchmark.
CONVERTED_NAME = re.compile(r"(-1|\d{1,7})_(c\d+)[s_.]")


def says_camera(folder: str) -> bool:
    """Whether a folder's name, such as `c001`, `cam_3` or `north-camera`, is a camera's."""
    return _CAMERA.fullmatch(clean_name(folder)) is not None


def named(entry: Entry, naming: re.Pattern[str]) -> Entry:
    """Take the vehicle and the camera from the file's name, if it has this form."""
    name = naming.match(entry.path.rpartition("/")[2])
    return entry._replace(vehicle=name[1], camera=name[2]) if name else entry


def without_junk(crops: Crops) -> Crops:
    """Leave out vehicle -1. A set that has it follows Market-1501, where 0000 is a distractor."""
    if crops.vehicle is None or not (junk := crops.vehicle == "-1").any():
        return crops
    skipped = (Skipped(path, "marked as junk (-1)") for path in crops.paths[junk])
    return replace(crops.take(~junk), layout="market", skipped=(*crops.skipped, *skipped))
