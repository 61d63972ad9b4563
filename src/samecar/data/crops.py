"""The table of images that every reader makes and every other part takes."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from samecar.arrays import Doubles, Ints, Mask, Texts

COLUMNS = ("paths", "vehicle", "camera", "recording", "track", "time", "split")

Layout = Literal["own", "veri", "vehicleid", "veri-wild", "vric", "market"]


class Skipped(NamedTuple):
    """A file that was left out, and why."""

    path: str
    reason: str


@dataclass(frozen=True, eq=False)
class Crops:
    """One row an image. A column is None where no row has it, and "" marks an unknown cell.

    IDs are the user's own text. Time is in seconds since 1970 UTC, or NaN.
    """

    root: Path
    paths: Texts
    """With forward slashes; relative to `root` unless the user's table gave them as absolute."""
    vehicle: Texts | None = None
    camera: Texts | None = None
    recording: Texts | None = None
    track: Texts | None = None
    time: Doubles | None = None
    split: Texts | None = None
    layout: Layout = "own"
    skipped: tuple[Skipped, ...] = ()

    def __post_init__(self) -> None:
        for column in self._columns().values():
            column.flags.writeable = False

    def __len__(self) -> int:
        return len(self.paths)

    @property
    def files(self) -> list[Path]:
        return [self.root / path for path in self.paths]

    def take(self, rows: Ints | Mask) -> "Crops":
        """Return the given rows, in the given order."""
        return replace(self, **{name: column[rows] for name, column in self._columns().items()})  # type: ignore[arg-type]

    def without_labels(self) -> "Crops":
        """Drop the vehicle column, so that adaptation cannot see it."""
        return replace(self, vehicle=None)

    def vehicle_codes(self) -> Ints | None:
        return None if self.vehicle is None else codes(name or None for name in self.vehicle)

    def camera_codes(self) -> Ints | None:
        return None if self.camera is None else codes(name or None for name in self.camera)

    def track_codes(self) -> Ints | None:
        """Number the tracks. Trackers restart at 1, so camera and recording are part of each."""
        if self.track is None:
            return None
        scopes = [column for column in (self.camera, self.recording) if column is not None]
        return codes(key if key[0] else None for key in zip(self.track, *scopes, strict=True))

    def _columns(self) -> dict[str, np.ndarray]:
        return {name: column for name in COLUMNS if (column := getattr(self, name)) is not None}


def texts(values: Iterable[str]) -> Texts:
    """Make a text column."""
    return np.array(list(values), dtype=object)


def codes(keys: Iterable[Hashable | None]) -> Ints:
    """Number the keys from 0 as they first appear, so that their spelling has no effect.

    None becomes -1.
    """
    seen: dict[Hashable, int] = {}
    numbers = [-1 if key is None else seen.setdefault(key, len(seen)) for key in keys]
    return np.array(numbers, dtype=np.int64)
