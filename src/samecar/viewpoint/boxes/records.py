"""The records that both COCO and YOLO files are read into."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from samecar.data.names import plain
from samecar.errors import InputError, some
from samecar.viewpoint.parts import Box

_PLACE = r"(?:left|right|front|rear|back)*"
_NAMES = (
    rf"{_PLACE}(?:window|windscreen|windshield|glass)s?{_PLACE}",
    rf"{_PLACE}(?:side|wing|door)?(?:view)?mirrors?{_PLACE}",
    rf"{_PLACE}(?:head|tail)?(?:light|lamp)s?{_PLACE}",
)


@dataclass
class Annotated:
    """An image as a box file names it, and what the file says of it."""

    name: str
    boxes: list[Box] = field(default_factory=list)
    yaw: float | None = None
    yaw_error: float = 0.0
    """The yaw's uncertainty, in degrees."""


@dataclass(frozen=True)
class BoxFile:
    """The images of one file or folder of boxes."""

    path: Path
    images: list[Annotated]
    credit: str = ""


def kinds_of(classes: Iterable[str], path: Path) -> dict[str, int]:
    """Tell which kind of part each class is, from names such as `mirror` or `Left Headlamp`."""
    classes = list(dict.fromkeys(classes))
    kinds = {
        name: kind
        for name in classes
        for kind, pattern in enumerate(_NAMES)
        if re.fullmatch(pattern, plain(name))
    }
    if unknown := [repr(name) for name in classes if name not in kinds]:
        raise InputError(
            f"{path} has boxes of unknown classes: {some(unknown, 20)}. "
            "The classes are window, mirror and light."
        )
    return kinds
