"""The table of images that every reader makes and every other part takes."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from samecar.arrays import Doubles, Ints, Mask, Texts
from samecar.data.tracks import MAX_GAP_SECONDS

TEXT_COLUMNS = ("vehicle", "camera", "recording", "track", "split", "vehicle_class", "colour")
TIME_COLUMNS = ("time", "track_start", "track_end")
NUMBER_COLUMNS = (*TIME_COLUMNS, "direction")
COLUMNS = ("paths", *TEXT_COLUMNS, *NUMBER_COLUMNS)

Layout = Literal["own", "veri", "vehicleid", "veri-wild", "vric", "market"]


class Skipped(NamedTuple):
    """A file that was left out, and why."""

    path: str
    reason: str


@dataclass(frozen=True, eq=False)
class Crops:
    """An immutable table of images, with one row for each and a NumPy array for each column.

    A column is None if no row has a value. Otherwise an unknown cell is "" or NaN. IDs are the
    user's own text, and times are seconds since 1970 UTC.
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
    vehicle_class: Texts | None = None
    """Such as car, bus or truck."""
    colour: Texts | None = None
    direction: Doubles | None = None
    """Degrees of travel in the picture, clockwise from up."""
    track_start: Doubles | None = None
    """When the whole track began, which may be before the first crop that was kept."""
    track_end: Doubles | None = None
    extra: Mapping[str, Texts] = field(default_factory=dict)
    """The other columns of the user's table, by their own headings."""

    def __post_init__(self) -> None:
        for column in (*self._columns().values(), *self.extra.values()):
            column.flags.writeable = False

    def __len__(self) -> int:
        return len(self.paths)

    @property
    def files(self) -> list[Path]:
        """The path of each image, joined to `root`."""
        return [self.root / path for path in self.paths]

    def take(self, rows: Ints | Mask) -> "Crops":
        """Return the given rows, in the given order."""
        columns = {name: column[rows] for name, column in self._columns().items()}
        extra = {name: column[rows] for name, column in self.extra.items()}
        return replace(self, extra=extra, **columns)  # type: ignore[arg-type]

    def without_labels(self) -> "Crops":
        """Drop the columns that may identify vehicles, so that adaptation cannot see them."""
        return replace(self, vehicle=None, extra={})

    def vehicle_codes(self) -> Ints | None:
        """Number the vehicles from 0, with -1 for unknown."""
        return None if self.vehicle is None else codes(name or None for name in self.vehicle)

    def camera_codes(self) -> Ints | None:
        """Number the cameras from 0, with -1 for unknown."""
        return None if self.camera is None else codes(name or None for name in self.camera)

    def track_codes(self) -> Ints | None:
        """Number the tracks from 0, with -1 for a crop that has none.

        Trackers reuse IDs, so one ID is a new track in another camera or recording, or after a
        gap of over ten minutes.
        """
        if self.track is None:
            return None
        scopes = [column for column in (self.camera, self.recording) if column is not None]
        ids = codes(key if key[0] else None for key in zip(self.track, *scopes, strict=True))
        known = [each for each in (self.time, self.track_start, self.track_end) if each is not None]
        return split_at_gaps(ids, np.fmin.reduce(known), np.fmax.reduce(known)) if known else ids

    def _columns(self) -> dict[str, np.ndarray]:
        return {name: column for name in COLUMNS if (column := getattr(self, name)) is not None}


def split_at_gaps(ids: Ints, start: Doubles, end: Doubles) -> Ints:
    """Renumber track codes so that a gap of over MAX_GAP_SECONDS begins a new track.

    A row with no time stays in its track, unless that is split: then it gets -1.
    """
    rows = np.flatnonzero((ids >= 0) & ~np.isnan(start))
    rows = rows[np.lexsort((start[rows], ids[rows]))]
    pieces = np.zeros(len(ids), np.int64)
    current, piece, latest = -1, 0, 0.0
    for row, code, begins, ends in zip(
        *(column.tolist() for column in (rows, ids[rows], start[rows], end[rows])), strict=True
    ):
        if code != current:
            current, piece, latest = code, 0, ends
        elif begins - latest > MAX_GAP_SECONDS:
            piece += 1
        pieces[row], latest = piece, max(latest, ends)
    unknown = (ids < 0) | (np.isnan(start) & np.isin(ids, ids[pieces > 0]))
    keys = np.where(unknown, -1, pieces * (ids.max(initial=0) + 1) + ids)
    return codes(None if key < 0 else key for key in keys.tolist())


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
