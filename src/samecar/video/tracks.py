"""A tracker's boxes, and whether they can belong to a video."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from samecar.arrays import Doubles, Ints
from samecar.errors import InputError
from samecar.progress import say
from samecar.video.mot import read_mot


@dataclass(frozen=True, eq=False)
class Tracks:
    """One row a box, in order of frame. Frames count from 1."""

    path: Path
    frames: Ints
    ids: Ints
    corners: Doubles
    """N x 4: left, top, right and bottom in pixels."""

    @property
    def digest(self) -> str:
        """The same for the same boxes, however the file was saved."""
        numbers = np.column_stack([self.frames, self.ids, self.corners]).astype("<f8")
        return hashlib.sha256(numbers.tobytes()).hexdigest()

    def check_against(self, video: Path, frames: int, size: tuple[int, int]) -> None:
        """Refuse boxes that cannot have come from this video."""
        if self.frames[-1] > frames:
            raise InputError(
                f"{self.path} goes on to frame {self.frames[-1]:,}, and {video} has {frames:,} "
                "frames. Is it for another video?"
            )
        near, far = self.corners[:, :2], self.corners[:, 2:]
        could_be_corners = ((far - near > near) & (far - near <= size)).all()
        if could_be_corners and (far > np.multiply(size, 1.1)).any(axis=1).mean() > 0.1:
            raise InputError(
                f"{self.path}: its boxes seem to be left, top, right, bottom. They must be "
                "left, top, width, height."
            )
        centres = (near + far) / 2
        if (outside := ((centres < 0) | (centres > size)).any(axis=1).mean()) > 0.2:
            raise InputError(
                f"{self.path}: {outside:.0%} of its boxes lie outside the {size[0]} x {size[1]} "
                f"picture of {video}. Is it for another video, or for another size of this one?"
            )
        if len(np.unique(self.ids)) >= 10 and (far <= np.multiply(size, 0.7)).all():
            say(
                f"Every box of {self.path} is in the top left of the picture. If the tracker saw "
                "a smaller copy of this video, the crops will miss their vehicles."
            )


def read_tracks(path: Path) -> Tracks:
    """Read the boxes that belong to a track."""
    rows = read_mot(path)
    if (rows[:, 1] < 0).all():
        raise InputError(f"{path}: every id is -1, so these are detections. Run a tracker on them.")
    if np.abs(rows[:, 2:6]).max() <= 1.5:
        raise InputError(f"{path}: its boxes run from 0 to 1. They must be in pixels.")
    if rows[:, 0].min() == 0:
        say(f"{path} has a frame 0, so its frames are taken to count from 0.")
        rows[:, 0] += 1
    # Ground truth marks a box to be ignored with a confidence of 0.
    wanted = (rows[:, 1] >= 0) & (rows[:, 4:6] > 0).all(axis=1)
    if rows[:, 6:].any():
        wanted &= rows[:, 6] != 0
    if not wanted.any():
        raise InputError(f"{path} has no box with an id, a width and a height.")

    rows = rows[wanted, :6]
    rows = rows[np.lexsort((rows[:, 1], rows[:, 0]))]
    rows = rows[np.append(True, np.diff(rows, axis=0).any(axis=1))]
    frames, ids = rows[:, 0].astype(np.int64), rows[:, 1].astype(np.int64)
    for row in np.flatnonzero((np.diff(frames) == 0) & (np.diff(ids) == 0)):
        raise InputError(
            f"{path}: track {ids[row]} has two boxes in frame {frames[row]}. Are these the "
            "tracks of several videos?"
        )
    return Tracks(path, frames, ids, np.hstack([rows[:, 2:4], rows[:, 2:4] + rows[:, 4:6]]))
