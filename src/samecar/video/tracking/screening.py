"""Which tracklets are vehicles, and of what class."""

from samecar.video.detection import Detector
from samecar.video.detection.boxes import CLASSES, CONFIDENT, MIN_SIDE, PERSON, UNNAMED
from samecar.video.tracking.tracklet import Tracklet

_LEAST_DETECTIONS = 3
_BRIEF, _MOSTLY = 2.0, 0.75
_SURE_SCORE, _SURE_VOTE = 0.75, 0.8


def is_too_small(tracklet: Tracklet) -> bool:
    """Whether it is a sound track of something that never came near enough."""
    return _is_steady(tracklet) and tracklet.longest_side < MIN_SIDE


def vehicle_class(tracklet: Tracklet, detector: Detector) -> str | None:
    """Return its class, or None to drop it. In doubt, the large detector sees its best shot."""
    shots = tracklet.shots.best()
    if not shots or not _is_steady(tracklet) or is_too_small(tracklet) or _is_part(tracklet):
        return None
    label, has_travelled = int(tracklet.votes.argmax()), tracklet.has_travelled()
    is_clear = label != UNNAMED and tracklet.votes[label] >= _SURE_VOTE * tracklet.votes.sum()
    if is_clear and tracklet.score >= _SURE_SCORE:
        return CLASSES[label]
    best = max(shots, key=lambda shot: shot.score)
    opinion = detector.teacher.classify(best.patch.to_image())
    if opinion is None:
        # Bins and signs can pass for vehicles, but they do not drive.
        return CLASSES[label] if has_travelled else None
    return None if opinion == PERSON else opinion


def _is_part(tracklet: Tracklet) -> bool:
    """Whether it came and went within a larger box, as the cab of a lorry can."""
    inside = sum(row.is_inside for row in tracklet.rows)
    return tracklet.end - tracklet.start < _BRIEF and inside >= _MOSTLY * len(tracklet.rows)


def _is_steady(tracklet: Tracklet) -> bool:
    return tracklet.detections >= _LEAST_DETECTIONS and tracklet.score >= CONFIDENT
