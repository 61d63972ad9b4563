"""A tracker's boxes, and whether they can belong to a video."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from samecar.arrays import Doubles, Ints
from samecar.data.boxes import centres
from samecar.errors import InputError
from samecar.video.files import Video
from samecar.video.shots import SMALLEST_SIDE
from samecar.video.trackfiles.options import TrackOptions
from samecar.wording import plural


@dataclass(frozen=True, eq=False)
class TrackedBoxes:
    """One row a box, in order of frame, in the video's own pixels and frame numbers."""

    path: Path
    frames: Ints
    tracks: Ints
    """Indices into `names` and `classes`."""
    corners: Doubles
    """N x 4: left, top, right and bottom."""
    names: list[str]
    classes: list[str]
    options: TrackOptions
    is_box_form_known: bool

    @property
    def digest(self) -> str:
        """The same for the same boxes, however the file was saved."""
        ids = np.array([float(name) if name.isdecimal() else -1 for name in self.names])
        numbers = np.column_stack([self.frames, ids[self.tracks], self.corners]).astype("<f8")
        return hashlib.sha256(numbers.tobytes()).hexdigest()

    def check_against(self, video: Video) -> None:
        """Refuse boxes that cannot have come from this video."""
        if self.frames[0] < 1:
            raise InputError(f"{self.path} has frames before its --first-frame.")
        if self.frames[-1] > video.frame_count:
            raise InputError(
                f"{self.path} goes on to frame {self.frames[-1]:,}, and {video.path} has "
                f"{plural(video.frame_count, 'frame')}. Is it for another video, or is this one "
                "cut off? If neither, see --first-frame."
            )
        near, far, size = self.corners[:, :2], self.corners[:, 2:], video.size
        could_be_corners = ((far - near > near) & (far - near <= size)).all()
        is_too_large = (far > np.multiply(size, 1.1)).any(axis=1).mean() > 0.1
        if could_be_corners and is_too_large and not self.is_box_form_known:
            raise InputError(
                f"{self.path}: its boxes seem to be left, top, right, bottom. If so, add --format "
                "corners. If they are left, top, width, height, add --format mot."
            )
        middles = centres(self.corners)
        if (outside := ((middles < 0) | (middles > size)).any(axis=1).mean()) > 0.2:
            raise InputError(
                f"{self.path}: {outside:.0%} of its boxes lie outside the {size[0]} x {size[1]} "
                f"picture of {video.path}. Is it for another video? If the tracker saw another "
                "size of this one, give that size, as in --scale 1920x1080."
            )
        if not (far.clip(0, size) - near.clip(0, size) >= SMALLEST_SIDE).all(axis=1).any():
            raise InputError(f"{self.path}: no box is {SMALLEST_SIDE} pixels or more each way.")
