"""Tracking by detection, for one video or stream."""

from collections import Counter
from itertools import count

import numpy as np
from numpy.typing import ArrayLike

from samecar.arrays import Ints
from samecar.video.detection import Detections, Detector
from samecar.video.detection.boxes import CONFIDENT, MIN_SIDE, centres, sides
from samecar.video.frames import Frame
from samecar.video.shots import box_quality
from samecar.video.track import Track
from samecar.video.tracking.motion import MotionGate
from samecar.video.tracking.pace import Pace
from samecar.video.tracking.region import Region
from samecar.video.tracking.screening import is_too_small, vehicle_class
from samecar.video.tracking.tracklet import Row, Tracklet

_DARK = 45


class Tracker:
    """Takes every frame of a video, and returns each vehicle's track once it has ended.

    `rate` fixes how many frames a second are looked at. `region` is a polygon in pixels, outside
    which vehicles are ignored.
    """

    def __init__(
        self,
        detector: Detector,
        camera: str,
        *,
        per_track: int = 5,
        rate: float | None = None,
        region: ArrayLike | None = None,
    ) -> None:
        from samecar.video.tracking.association import Association

        self._detector, self._camera, self._per_track = detector, camera, per_track
        self._region = None if region is None else Region.of(region)
        self._pace, self._gate = Pace(rate), MotionGate(self._region)
        self._association = Association()
        self._found = Detections.empty()
        self._unnumbered: tuple[Frame, Detections] | None = None
        self._active: dict[int, Tracklet] = {}
        self._lost: dict[Tracklet, float] = {}
        self._ids = count(1)
        self.counts: Counter[str] = Counter()
        """Of frames looked at, detected in and dark, and of tracks kept and too small."""

    def update(self, frame: Frame) -> list[Track]:
        """Take the next frame, and return the tracks that are now known to have ended."""
        if not self._pace.is_due(frame.seconds):
            return []
        if self._gate.has_changed(frame):
            found = self._detector.detect(self._camera, frame)
            self._found = found[self._region.holds(found.boxes)] if self._region else found
            self.counts["detected"] += 1
        self.counts.update(looked=1, dark=self._gate.brightness < _DARK)
        self._follow(frame, self._association.update(self._found, frame.seconds))
        self._review(frame.seconds, self._association.alive)
        return self._release(frame.seconds)

    def finish(self) -> list[Track]:
        """End all tracks, as at the end of the video."""
        self._review(np.inf, alive=set())
        return self._release(np.inf)

    def open_tracks(self) -> list[Track]:
        """Return the tracks that have not ended, as far as they go. Each will keep its ID."""
        settled = (each for each in (*self._lost, *self._active.values()) if not each.is_new)
        return [each.to_track() for each in settled if self._accept(each)]

    def notes(self) -> list[str]:
        """Return what the user should know about the result so far, as sentences."""
        notes, counts = [], self.counts
        if counts["small"] > counts["kept"] / 4:
            notes.append(
                f"{counts['small']:,} of {counts['small'] + counts['kept']:,} tracks were left "
                f"out: they never reached {MIN_SIDE} pixels, too small to tell vehicles apart."
            )
        if counts["dark"] > counts["looked"] / 10:
            notes.append(
                f"{counts['dark'] / counts['looked']:.0%} of the video is dark. Vehicles that "
                "show only their lights are missed, and colours are unreliable."
            )
        return notes

    def _follow(self, frame: Frame, numbers: Ints) -> None:
        """Add each numbered box to its tracklet."""
        found, top_speed = self._found, 0.0
        qualities = box_quality(found.boxes, frame.size) * found.scores
        sizes = np.maximum(sides(found.boxes), 1)
        is_large = sizes.max(1) >= MIN_SIDE
        for index in np.flatnonzero(numbers >= 0):
            box = found.boxes[index]
            tracklet = self._active.get(numbers[index]) or self._begin(numbers[index], box)
            if tracklet.rows and is_large[index]:
                moved = abs(centres(box - tracklet.rows[-1].box)) / sizes[index]
                top_speed = max(top_speed, moved.max() / (frame.seconds - tracklet.end))
            tracklet.add(_row(frame, found, index))
            tracklet.shots.offer(frame, box, qualities[index])
        is_newcomer = (numbers < 0) & (found.scores >= CONFIDENT)
        self._unnumbered = frame, found[is_newcomer]
        self._pace.looked(frame.seconds, top_speed, has_newcomer=(is_newcomer & is_large).any())

    def _begin(self, number: int, box: np.ndarray) -> Tracklet:
        tracklet = self._active[number] = Tracklet(self._per_track)
        if self._unnumbered:
            frame, earlier = self._unnumbered
            if (index := self._association.first_box(box, earlier)) is not None:
                tracklet.add(_row(frame, earlier, index))
        return tracklet

    def _review(self, now: float, alive: set[int]) -> None:
        """Join new tracklets to lost ones, and set aside those that the tracker gave up."""
        from samecar.video.tracking.joining import PROBATION, earlier_part, wait_for

        for number, tracklet in list(self._active.items()):
            if tracklet.is_new and (now - tracklet.start >= PROBATION or number not in alive):
                tracklet.is_new = False
                if earlier := earlier_part(tracklet, list(self._lost)):
                    del self._lost[earlier]
                    earlier.extend(tracklet)
                    tracklet = self._active[number] = earlier
            if number not in alive:
                del self._active[number]
                self._lost[tracklet] = tracklet.end + wait_for(tracklet) + PROBATION

    def _release(self, now: float) -> list[Track]:
        ended = [tracklet for tracklet, until in self._lost.items() if until <= now]
        tracks = []
        for tracklet in sorted(ended, key=lambda each: each.start):
            del self._lost[tracklet]
            if self._accept(tracklet):
                tracks.append(tracklet.to_track())
            self.counts["small"] += is_too_small(tracklet)
        self.counts["kept"] += len(tracks)
        return tracks

    def _accept(self, tracklet: Tracklet) -> bool:
        if tracklet.id is None and (name := vehicle_class(tracklet, self._detector)):
            tracklet.id, tracklet.vehicle_class = next(self._ids), name
        return tracklet.id is not None


def _row(frame: Frame, found: Detections, index: int) -> Row:
    box, score, label = found.boxes[index].copy(), found.scores[index], found.labels[index]
    return Row(frame.seconds, frame.number, box, float(score), int(label))
