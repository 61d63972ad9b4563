"""What a user can say about a track file that the file itself does not."""

import re
from dataclasses import dataclass

from samecar.errors import InputError
from samecar.video.frames import Size


@dataclass(frozen=True)
class TrackOptions:
    """How to read a track file. Whatever is None is taken from the file."""

    format: str | None = None
    """A name in `columns.FORMATS`, or the names of the columns with commas between."""
    scale: float | str | None = None
    """A factor for the boxes, or the size of the picture that the tracker saw, as "640x360"."""
    stride: int | None = None
    """The tracker counted only every nth frame."""
    first_frame: int | None = None
    """The number that the file gives to the video's first frame."""
    classes: str | None = None
    """The classes that are vehicles, as "0,2" or "0=car,2=bus"."""

    def __post_init__(self) -> None:
        if self.stride is not None and self.stride < 1:
            raise InputError("--stride must be 1 or more.")

    def factors(self, size: Size) -> tuple[float, float]:
        """From the tracker's pixels to the video's, across and down."""
        text = "1" if self.scale is None else str(self.scale).strip().lower()
        if seen := re.fullmatch(r"([1-9]\d*) ?[x\N{MULTIPLICATION SIGN}] ?([1-9]\d*)", text):
            return size[0] / int(seen[1]), size[1] / int(seen[2])
        if re.fullmatch(r"\d*\.?\d+", text) and float(text):
            return float(text), float(text)
        raise InputError(f"--scale {text}: give a factor, such as 2, or a size, such as 640x360.")
