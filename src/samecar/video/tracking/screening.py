"""Which tracklets are vehicles, and of what class."""

from samecar.video.detection import Detector
from samecar.video.detection.boxes import CLASSES, CONFIDENT, PERSON, UNNAMED
from samecar.video.tracking.tracklet import Tracklet

_LEAST_DETECTIONS, _SURE_DETECTIONS = 3, 5
_BRIEF, _MOSTLY = 2.0, 0.75
_SURE_SCORE = 0.75
_UPRIGHT = 1.6


def is_too_small(tracklet: Tracklet) -> bool:
    """Whether it is a steady track of something that never came near enough."""
    return _is_steady(tracklet) and tracklet.large_detections < _LEAST_DETECTIONS


def vehicle_class(tracklet: Tracklet, detector: Detector) -> str | None:
    """Return its class, or None to drop it. In doubt, the large detector sees its best shot."""
    shots = tracklet.shots.best()
    if not shots or not _is_steady(tracklet) or is_too_small(tracklet) or _is_part(tracklet):
        return None
    label, best = int(tracklet.votes.argmax()), max(shots, key=lambda shot: shot.score)
    left, top, right, bottom = best.box
    could_be_person = bottom - top > _UPRIGHT * (right - left)
    # Bins and signs can pass for vehicles, but they do not drive.
    is_sure = label != UNNAMED and tracklet.score >= _SURE_SCORE
    is_real = tracklet.detections >= _SURE_DETECTIONS and (is_sure or tracklet.has_travelled())
    if is_real and label != UNNAMED and not could_be_person:
        return CLASSES[label]
    opinion = detector.teacher.classify(best.patch.to_image())
    if opinion == PERSON or not (opinion or is_real):
        return None
    return opinion if opinion and label == UNNAMED else CLASSES[label]


def _is_part(tracklet: Tracklet) -> bool:
    """Whether it came and went within a larger box, as the cab of a lorry can."""
    inside = sum(row.is_inside for row in tracklet.rows)
    return tracklet.end - tracklet.start < _BRIEF and inside >= _MOSTLY * len(tracklet.rows)


def _is_steady(tracklet: Tracklet) -> bool:
    return tracklet.detections >= _LEAST_DETECTIONS and tracklet.score >= CONFIDENT
