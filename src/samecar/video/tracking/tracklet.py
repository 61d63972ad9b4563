"""A track while it is being built."""

from bisect import bisect_left, bisect_right
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from samecar.arrays import Doubles
from samecar.data.boxes import areas, centres, covered, sides
from samecar.video.detection.boxes import CLASSES, MIN_SIDE, Detections
from samecar.video.frames import Frame
from samecar.video.shots import BestShots
from samecar.video.track import Track
from samecar.video.tracking.heading import Heading

_STILL = 0.08
"""Movement below this share of a box's side is taken for the detector's jitter."""
_INSIDE = 0.6
_MAX_ROWS = 4000
_time = attrgetter("seconds")


class Row(NamedTuple):
    """One detection of a vehicle."""

    seconds: float
    frame: int
    box: Doubles
    score: float
    label: int
    is_inside: bool
    """Whether the box lies mostly within a larger one."""


def rows_of(frame: Frame, found: Detections) -> list[Row]:
    """Make a row of each box. None holds on to the frame or to the others."""
    sizes = areas(found.boxes)
    is_within = (covered(found.boxes, found.boxes) > _INSIDE) & (sizes[:, None] < sizes)
    columns = found.boxes, found.scores.tolist(), found.labels.tolist(), is_within
    return [
        Row(frame.seconds, frame.number, box.copy(), score, label, bool(within.any()))
        for box, score, label, within in zip(*columns, strict=True)
    ]


class Tracklet:
    """The detections that the tracker gave one ID, and any that were joined on later."""

    def __init__(self, per_track: int) -> None:
        self.rows: list[Row] = []
        self.shots = BestShots(per_track)
        self.detections = 0
        self.total_score = 0.0
        self.large_detections = 0
        self.votes = np.zeros(len(CLASSES))
        self.heading = Heading()
        self.is_new = True
        """Whether it has still to be compared with the tracks that were lost."""
        self.screened_at = 0
        self.id: int | None = None
        self.vehicle_class: str | None = None

    @property
    def start(self) -> float:
        return self.rows[0].seconds

    @property
    def end(self) -> float:
        return self.rows[-1].seconds

    @property
    def score(self) -> float:
        return self.total_score / self.detections

    def add(self, row: Row) -> None:
        left, top, right, bottom = row.box.tolist()
        side = max(right - left, bottom - top)
        self.detections += 1
        self.total_score += row.score
        self.large_detections += side >= MIN_SIDE
        self.votes[row.label] += row.score * min(side, 2 * MIN_SIDE) ** 2
        # A standing vehicle needs only the rows at which it stopped and was last seen.
        if len(self.rows) > 1 and self.rows[-1].seconds - self.start > 1:
            before, last = self.rows[-2].box, self.rows[-1].box
            if max(abs(before - last).max(), abs(before - row.box).max()) < _STILL * side:
                self.rows.pop()
        if len(self.rows) >= _MAX_ROWS:
            del self.rows[1::2]
        self.rows.append(row)

    def split(self) -> "Tracklet":
        """Give up the rows since the track last advanced, as the start of another."""
        later = Tracklet(self.shots.count)
        kept = max(1, bisect_right(self.rows, self.heading.last_advance, key=_time))
        for row in self.rows[kept:]:
            later.add(row)
        del self.rows[kept:]
        return later

    def extend(self, later: "Tracklet") -> None:
        """Take over a later part of the same vehicle's track."""
        self.rows += [row for row in later.rows if row.seconds > self.end]
        self.shots.merge(later.shots)
        self.detections += later.detections
        self.total_score += later.total_score
        self.large_detections += later.large_detections
        self.votes += later.votes
        self.heading = later.heading

    def motion(self, start: float, end: float) -> tuple[Doubles, Doubles]:
        """Return the velocity in pixels a second, and the largest width and height, in a period."""
        first = bisect_right(self.rows, start, key=_time) - 1
        last = bisect_left(self.rows, end, key=_time)
        rows = self.rows[max(first, 0) : last + 1]
        boxes = np.array([row.box for row in rows])
        travel = centres(boxes[-1]) - centres(boxes[0])
        return travel / max(rows[-1].seconds - rows[0].seconds, 1e-3), sides(boxes).max(0)

    def has_travelled(self) -> bool:
        """Whether it has ever left the place where it began, by about half its size."""
        boxes = np.array([row.box for row in self.rows])
        return bool((np.ptp(centres(boxes), axis=0) > 0.5 * np.median(sides(boxes), 0)).any())

    def to_track(self) -> Track:
        assert self.id is not None
        assert self.vehicle_class is not None
        seconds, frames, boxes, scores, *_ = map(np.array, zip(*self.rows, strict=True))
        return Track(self.id, frames, seconds, boxes, scores, self.shots.best(), self.vehicle_class)
