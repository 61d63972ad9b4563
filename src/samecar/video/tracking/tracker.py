"""Tracking by detection, for one video or stream."""

from collections import Counter
from itertools import count

import numpy as np
from numpy.typing import ArrayLike

from samecar.arrays import Ints
from samecar.data.boxes import centres, sides
from samecar.video.detection import Detections, Detector
from samecar.video.detection.boxes import CONFIDENT, MIN_SIDE
from samecar.video.frames import Frame
from samecar.video.shots import box_quality
from samecar.video.track import Track
from samecar.video.tracking.association import Association
from samecar.video.tracking.joining import PROBATION, earlier_part, wait_for
from samecar.video.tracking.motion import MotionGate
from samecar.video.tracking.region import Region
from samecar.video.tracking.sampling import FrameSampler
from samecar.video.tracking.screening import is_too_small, vehicle_class
from samecar.video.tracking.tracklet import Row, Tracklet, rows_of
from samecar.wording import plural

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
        self._detector, self._camera, self._per_track = detector, camera, per_track
        self._region = None if region is None else Region.of(region)
        self._sampler, self._gate = FrameSampler(rate), MotionGate(self._region)
        self._association = Association()
        self._found = Detections.empty()
        self._newcomers: list[Row] = []
        self._active: dict[int, Tracklet] = {}
        self._lost: dict[Tracklet, float] = {}
        self._ids = count(1)
        self.counts: Counter[str] = Counter()
        """Of frames looked at, detected in and dark, and of tracks kept and too small."""

    def update(self, frame: Frame) -> list[Track]:
        """Take the next frame, and return the tracks that are now known to have ended."""
        if not self._sampler.is_due(frame.seconds):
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
        tracks = []
        for tracklet in settled:
            # Screening may cost a look by the teacher, so it waits for twice the evidence.
            if tracklet.id is None and tracklet.detections >= 2 * tracklet.screened_at:
                self._screen(tracklet)
            if tracklet.id is not None:
                tracks.append(tracklet.to_track())
        return tracks

    def notes(self) -> list[str]:
        """Return what the user should know about the result so far, as sentences."""
        notes, counts = self._detector.notes(self._camera), self.counts
        if counts["small"] > counts["kept"] / 4:
            tracks = plural(counts["small"] + counts["kept"], "track")
            notes.append(
                f"Left out {counts['small']:,} of {tracks} for staying under {MIN_SIDE} pixels, "
                "too small to tell vehicles apart."
            )
        if counts["dark"] > counts["looked"] / 10:
            notes.append(
                f"{counts['dark'] / counts['looked']:.0%} of the video is dark. Vehicles that "
                "show only their lights are missed, and colours are unreliable."
            )
        return notes

    def _follow(self, frame: Frame, numbers: Ints) -> None:
        """Add each numbered box to its tracklet, and plan the next look."""
        found, rows = self._found, rows_of(frame, self._found)
        qualities = box_quality(found.boxes, frame.size) * found.scores
        before, elapsed = found.boxes.copy(), np.ones(len(found))
        for index in np.flatnonzero(numbers >= 0).tolist():
            number, row = int(numbers[index]), rows[index]
            tracklet = self._active.get(number) or self._begin(number, row)
            if tracklet.heading.turns_back(row.seconds, row.box.tolist()):
                later = tracklet.split()
                self._lose(number)
                tracklet = self._active[number] = later
            if tracklet.rows:
                before[index], elapsed[index] = tracklet.rows[-1].box, row.seconds - tracklet.end
            tracklet.add(row)
            tracklet.shots.offer(frame, row.box, qualities[index])

        sizes = np.maximum(sides(found.boxes), 1)
        speeds = (abs(centres(found.boxes - before)) / sizes).max(1) / np.maximum(elapsed, 1e-3)
        matters = (sizes.max(1) >= MIN_SIDE) & (found.scores >= CONFIDENT)
        self._newcomers = [rows[index] for index in np.flatnonzero(numbers < 0)]
        self._sampler.looked(
            frame.seconds, speeds[matters].max(initial=0), has_newcomer=(numbers[matters] < 0).any()
        )

    def _begin(self, number: int, row: Row) -> Tracklet:
        """Start a tracklet, with the box of the frame before, which had no number yet."""
        tracklet = self._active[number] = Tracklet(self._per_track)
        earlier = np.reshape([each.box for each in self._newcomers], (-1, 4))
        if (index := self._association.nearest(row.box, earlier)) is not None:
            tracklet.add(self._newcomers[index])
        return tracklet

    def _review(self, now: float, alive: set[int]) -> None:
        """Set aside the tracklets that the tracker gave up, and join new ones to those."""
        for number in [number for number in self._active if number not in alive]:
            self._lose(number)
        for number, tracklet in self._active.items():
            if now - tracklet.start >= PROBATION:
                self._active[number] = self._joined(tracklet)

    def _lose(self, number: int) -> None:
        tracklet = self._joined(self._active.pop(number))
        self._lost[tracklet] = tracklet.end + wait_for(tracklet) + PROBATION

    def _joined(self, tracklet: Tracklet) -> Tracklet:
        """Return the whole of which a new tracklet is the later part, or else the tracklet."""
        is_new, tracklet.is_new = tracklet.is_new, False
        if not (is_new and (earlier := earlier_part(tracklet, list(self._lost)))):
            return tracklet
        del self._lost[earlier]
        earlier.extend(tracklet)
        return earlier

    def _release(self, now: float) -> list[Track]:
        ended = [tracklet for tracklet, until in self._lost.items() if until <= now]
        tracks = []
        for tracklet in sorted(ended, key=lambda each: each.start):
            del self._lost[tracklet]
            self._screen(tracklet)
            if tracklet.id is not None:
                tracks.append(tracklet.to_track())
            self.counts["small"] += is_too_small(tracklet)
        self.counts["kept"] += len(tracks)
        return tracks

    def _screen(self, tracklet: Tracklet) -> None:
        """Give it a class and an ID if it is a vehicle."""
        tracklet.screened_at = tracklet.detections
        if name := vehicle_class(tracklet, self._detector):
            tracklet.id, tracklet.vehicle_class = tracklet.id or next(self._ids), name
