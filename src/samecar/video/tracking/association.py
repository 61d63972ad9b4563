"""Frame-to-frame association, by ByteTrack (Zhang et al., 2022) from Roboflow's `trackers`."""

import numpy as np

from samecar.arrays import Doubles, Ints
from samecar.errors import needs_extra
from samecar.video.detection.boxes import CONFIDENT, Detections

with needs_extra("video"):
    import supervision
    from trackers import BIoU, ByteTrackTracker

_BUFFER, _LEAST_IOU = 0.3, 0.2
_KALMAN_RATE = 15
_PATIENCE, _MAX_PATIENCE = 0.7, 4.0


class Association:
    """Gives the same number to a vehicle's boxes in consecutive frames."""

    def __init__(self) -> None:
        # Buffered IoU (Yang et al., 2023) still matches boxes that moved far between two frames.
        self._tracker = ByteTrackTracker(
            frame_rate=_KALMAN_RATE,
            track_activation_threshold=CONFIDENT,
            high_conf_det_threshold=CONFIDENT,
            minimum_consecutive_frames=1,
            minimum_iou_threshold=_LEAST_IOU,
            iou=BIoU(_BUFFER),
        )
        self._seconds = 0.0

    @property
    def alive(self) -> set[int]:
        """The numbers that may still be given to a box."""
        return {each.tracker_id for each in self._tracker.tracks}

    def update(self, found: Detections, seconds: float) -> Ints:
        """Return each box's number. It is -1 in a vehicle's first frame, and for stray boxes."""
        step, self._seconds = seconds - self._seconds, seconds
        if not (len(found) or self._tracker.tracks):
            return np.empty(0, np.int64)
        # Longer gaps are left to joining, which also compares appearance.
        self._tracker.maximum_time_without_update = min(max(_PATIENCE, 2.5 * step), _MAX_PATIENCE)
        boxes = supervision.Detections(
            found.boxes, confidence=found.scores, class_id=np.arange(len(found))
        )
        tracked = self._tracker.update(boxes, timestamp=seconds)
        numbers = np.full(len(found), -1)
        numbers[tracked.class_id] = tracked.tracker_id
        return numbers

    def nearest(self, box: Doubles, others: Doubles) -> int | None:
        """Say which of the other boxes the tracker would match with `box`, if any."""
        overlaps = self._tracker.iou.compute(box[None], others)[0]
        return int(overlaps.argmax()) if (overlaps >= _LEAST_IOU).any() else None
