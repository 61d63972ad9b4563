"""Frames that the teacher has labelled, and the choice of which to show it."""

import io
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from PIL import Image

from samecar.arrays import Floats
from samecar.data.boxes import areas, sides
from samecar.video.detection.boxes import CONFIDENT, MIN_SIDE, Detections
from samecar.video.detection.tiling import TEACHER_PIXELS, shrunk
from samecar.video.files import Video
from samecar.video.frames import Frame, Size

_FEWEST_PIXELS, _USUAL_PIXELS = 192 * 108, 512 * 288
_SMALL_VEHICLE, _NEAR_VEHICLE = 22, 24
"""The sizes in pixels that the student needs a camera's small and its nearer vehicles to have."""
_CANDIDATES = 3
_THUMBNAIL = (48, 27)


class Example(NamedTuple):
    """A frame and the teacher's boxes. It is held only in memory, as a JPEG to keep it small."""

    jpeg: bytes
    size: Size
    found: Detections

    @classmethod
    def of(cls, frame: Frame, found: Detections) -> "Example":
        image, file = frame.rgb(shrunk(frame.size, TEACHER_PIXELS)), io.BytesIO()
        Image.fromarray(image).save(file, "JPEG", quality=92)
        return cls(file.getvalue(), frame.size, found)

    @property
    def vehicles(self) -> Detections:
        """The boxes that are confident, and large enough to be of use."""
        found = self.found
        return found[(found.scores >= CONFIDENT) & (sides(found.boxes).max(1) >= MIN_SIDE)]

    def picture(self, pixels: int) -> tuple[Image.Image, Detections]:
        """Return the frame and its boxes, shrunk to this many pixels."""
        size = shrunk(self.size, pixels)
        image = Image.open(io.BytesIO(self.jpeg)).resize(size, Image.Resampling.BILINEAR)
        return image, self.found.resized(self.size, size)


def student_pixels(examples: Sequence[Example]) -> int:
    """Choose how far to shrink a camera's frames: as far as the size of its vehicles allows."""
    shares = [areas(each.vehicles.boxes) / np.prod(each.size) for each in examples]
    if not sum(map(len, shares)):
        return _USUAL_PIXELS
    small, near = np.maximum(np.quantile(np.concatenate(shares), [0.1, 0.75]), 1e-9)
    pixels = np.clip(_SMALL_VEHICLE**2 / small, _FEWEST_PIXELS, _USUAL_PIXELS)
    return round(max(pixels, min(_NEAR_VEHICLE**2 / near, TEACHER_PIXELS)))


def choose_frames(videos: Sequence[Video], count: int) -> Iterator[Frame]:
    """Yield about `count` frames, spread over the videos, and preferring those with traffic."""
    ends = np.cumsum([0, *(video.duration for video in videos)])
    shares = np.diff(np.rint(ends / max(ends[-1], 1e-9) * count)).astype(int).tolist()
    for video, share in zip(videos, shares, strict=True):
        frames = _candidates(video, share) if share else iter(())
        while group := list(islice(frames, _CANDIDATES)):
            # What is in one of three frames and in neither other is most likely a vehicle.
            thumbnails = np.stack([_thumbnail(frame) for frame in group])
            unusual = abs(thumbnails - np.median(thumbnails, 0)).mean((1, 2, 3))
            yield group[unusual.argmax()]


def _candidates(video: Video, count: int) -> Iterator[Frame]:
    """Key frames need no others decoded, but a short video has too few of them."""
    wanted = count * _CANDIDATES
    if sum(1 for _ in video.sample(wanted)) > wanted / 2:
        return video.sample(wanted)
    return islice(video.frames(), 0, None, max(1, video.frame_count // wanted))


def _thumbnail(frame: Frame) -> Floats:
    pixels = frame.rgb(_THUMBNAIL).astype(np.float32) + 1
    return pixels / np.median(pixels)
