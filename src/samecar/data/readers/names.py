"""What the names of files and folders say without being asked."""

import re

NUMBERED_CAMERA = r"(?i:(?:c|cam|camera)[ _-]?\d+)"
_CAMERA = re.compile(rf"{NUMBERED_CAMERA}|(?i:cam(era)?\d*[ _-].+|.+[ _-]cam(era)?[ _-]?\d*)")

# Strict enough that a date or a frame number at the start of a user's name is no vehicle.
VERI_NAME = re.compile(r"(-1|\d{4,5})_(c\d{3})_\d+(_\d+)?\.")
MARKET_NAME = re.compile(r"(-1|\d{4})_(c\d+)(s\d+_\d+_\d+|_f\d+)\.")
# For a folder that is known to be a benchmark's.
CONVERTED_NAME = re.compile(r"(-1|\d+)_(c\d+)")


def says_camera(folder: str) -> bool:
    """Whether a folder's name, such as `c001`, `cam_3` or `north-camera`, is a camera's."""
    return _CAMERA.fullmatch(folder) is not None
