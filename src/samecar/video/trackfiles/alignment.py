"""Whether a tracker's boxes lie on the things that move in the video.

A file cannot show that its boxes are centres, come from a smaller copy, or count every fifth
frame. The picture can: the camera is fixed, so a box that is read rightly holds pixels that differ
from the background, and is surrounded by pixels that do not.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from samecar.arrays import Doubles, Ints, Pixels
from samecar.data.boxes import sides
from samecar.errors import InputError
from samecar.progress import say
from samecar.video.files import Video
from samecar.video.frames import Frame, Size
from samecar.video.trackfiles.boxes import TrackedBoxes

_WIDTH = 192
_PROBES, _PROBED_FRAMES = 12, 500
_BACKGROUND_FRAMES, _BACKGROUND_MARGIN = 11, 150
_LEAST_CHANGE = 25
_RING = 0.25
# Right boxes score about 0.25 at a crowded junction, and 0.5 on a quiet road.
_GOOD_FIT, _POOR_FIT = 0.12, 0.08
_LUCK = 0.2
"""What one misplaced box may score by chance."""
_CLEARLY_WORSE = 0.55
_MOST_STRIDE = 30
_FACTORS = (1.5, 2, 3, 4)
_USUAL_SIZES = (
    *((352, 240), (352, 288), (640, 360), (640, 480), (640, 640), (704, 480), (704, 576)),
    *((960, 540), (1280, 720), (1920, 1080)),
)


class _Reading(NamedTuple):
    """One way to understand some rows of the file."""

    option: str
    confirmation: str
    """The option that says that the file means what it seems to."""
    frames: Ints
    corners: Doubles


class AlignmentCheck:
    """Watches the frames go by, and refuses the file if another reading clearly fits better."""

    def __init__(self, boxes: TrackedBoxes, video: Video) -> None:
        self._boxes, self._size = boxes, video.size
        self._small = _WIDTH, max(2, round(_WIDTH * video.size[1] / video.size[0]))
        probes = _spread(np.unique(boxes.frames)[:_PROBED_FRAMES], _PROBES)
        rows = np.isin(boxes.frames, probes)
        self._given = _Reading("", "", boxes.frames[rows], boxes.corners[rows])
        self._others = list(_other_readings(self._given, boxes, video))
        around = np.arange(probes[0] - _BACKGROUND_MARGIN, probes[-1] + _BACKGROUND_MARGIN)
        around = around[(around >= 1) & (around <= video.frame_count)]
        self._background = _spread(around, _BACKGROUND_FRAMES).tolist()
        frames = [self._background, probes, *(other.frames for other in self._others)]
        self._wanted = set(np.concatenate(frames).tolist())
        self._pictures: dict[int, Pixels] = {}
        self.last_frame: int = max(self._wanted)

    def see(self, frame: Frame) -> None:
        if frame.number in self._wanted:
            self._pictures[frame.number] = frame.rgb(self._small)
        if frame.number >= self.last_frame:
            self.conclude()

    def conclude(self) -> None:
        """Judge by the frames seen so far. Only the first call does anything."""
        pictures, self._pictures, self._wanted = self._pictures, {}, set()
        if len(still := [pictures[n] for n in self._background if n in pictures]) < 3:
            return
        background = np.median(still, axis=0).astype(np.int16)
        sums = {n: _summed_motion(picture, background) for n, picture in pictures.items()}
        given = self._fit(self._given, sums)
        fits = [self._fit(other, sums) for other in self._others]
        good = _GOOD_FIT + _LUCK / len(self._given.frames) ** 0.5
        if fits and max(fits) >= max(good, given / _CLEARLY_WORSE):
            best = self._others[int(np.argmax(fits))]
            raise InputError(
                f"{self._boxes.path}: its boxes miss what moves in the video, and fit better with "
                f"{best.option}. If its columns are in another order, give it a header. If the "
                f"boxes are right as they are, add {best.confirmation}."
            )
        if given < _POOR_FIT:
            say(
                f"{self._boxes.path}: little moves inside its boxes. Look at the contact sheet. If "
                "the crops miss their vehicles, see --format, --scale, --stride and --first-frame."
            )

    def _fit(self, reading: _Reading, sums: dict[int, Ints]) -> float:
        """The share of moving pixels in the boxes, less that in a ring round each."""
        fits = []
        boxes = reading.corners * (_WIDTH / self._size[0])
        for frame, box in zip(reading.frames.tolist(), boxes, strict=True):
            if frame in sums:
                margin = _RING * sides(box)
                moving, area = _count(sums[frame], box, self._small)
                wider = _count(sums[frame], box + np.append(-margin, margin), self._small)
                fits.append(moving / max(area, 1) - (wider[0] - moving) / max(wider[1] - area, 1))
        return float(np.mean(fits)) if fits else 0.0


def _other_readings(given: _Reading, boxes: TrackedBoxes, video: Video) -> Iterator[_Reading]:
    """Yield the common mistakes that the user has not ruled out."""
    _, _, frames, corners = given
    near, extent = corners[:, :2], sides(corners)
    if not boxes.is_box_form_known:
        yield _Reading("--format centres", "--format mot", frames, corners - np.tile(extent / 2, 2))
        if (extent > near).all():
            yield _Reading("--format corners", "--format mot", frames, np.hstack([near, extent]))
    if boxes.options.scale is None:
        reach = np.quantile(boxes.corners[:, 2:], 0.95, axis=0)
        # Near sizes fit about as well as the true one, so none is named.
        option = "--scale WIDTHxHEIGHT, the size of the picture that the tracker saw"
        scales = [np.full(2, factor) for factor in _FACTORS]
        for factors in scales + [np.divide(video.size, size) for size in _USUAL_SIZES]:
            if (reach * factors <= np.multiply(video.size, 1.05)).all():
                yield _Reading(option, "--scale 1", frames, corners * np.tile(factors, 2))
    if boxes.options.stride is None:
        # A file that counts from 0 has been moved on by one frame, so it may reach one stride more.
        most = min(_MOST_STRIDE, video.frame_count // max(boxes.frames[-1] - 1, 1))
        for stride in range(2, most + 1):
            strided = np.minimum(frames * stride, video.frame_count)
            yield _Reading(f"--stride {stride}, or one near that", "--stride 1", strided, corners)


def _spread(values: Ints, count: int) -> Ints:
    return np.unique(values[np.linspace(0, len(values) - 1, count).round().astype(int)])


def _summed_motion(picture: Pixels, background: np.ndarray) -> Ints:
    """The summed-area table of the pixels that differ from the background."""
    red, green, blue = np.moveaxis(np.abs(picture - background) > _LEAST_CHANGE, 2, 0)
    return np.pad((red | green | blue).cumsum(axis=0).cumsum(axis=1), ((1, 0), (1, 0)))


def _count(sums: Ints, box: Doubles, size: Size) -> tuple[int, int]:
    left, top, right, bottom = box.round().clip(0, size * 2).astype(int).tolist()
    moving = sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
    return int(moving), (right - left) * (bottom - top)
