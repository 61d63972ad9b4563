"""Joining the parts of a track that an occlusion, such as a passing bus, has broken."""

import numpy as np
import torch

from samecar.arrays import Floats, unit_rows
from samecar.data.boxes import centres
from samecar.data.colours import colour_histograms
from samecar.video.tracking.tracklet import Tracklet

PROBATION = 1.0
"""Seconds for which a new tracklet is watched, to learn its velocity and appearance."""
_MOVING_WAIT, _STANDING_WAIT = 4.0, 300.0
_STANDING_SPEED = 0.1
"""In box sizes a second."""
_LEAST_SIMILARITY = 0.8
_MAX_SIZE_RATIO, _MAX_OVERLAP = 2.2, 0.3


def wait_for(lost: Tracklet) -> float:
    """Return the seconds within which a lost vehicle may show again."""
    velocity, size = lost.motion(lost.end - PROBATION, lost.end)
    stands = lost.end - lost.start > PROBATION and np.hypot(*velocity / size) < _STANDING_SPEED
    return _STANDING_WAIT if stands else _MOVING_WAIT


def earlier_part(new: Tracklet, candidates: list[Tracklet]) -> Tracklet | None:
    """Return the lost tracklet that `new` continues, by position, velocity and colours."""
    errors = [(error, old) for old in candidates if (error := _position_error(old, new)) < 1]
    if not errors:
        return None
    appearance = _appearance(new)
    costs = [
        (error + unlike, old)
        for error, old in errors
        if (unlike := (1 - appearance @ _appearance(old)) / (1 - _LEAST_SIMILARITY)) < 1
    ]
    return min(costs, key=lambda pair: pair[0])[1] if costs else None


def _position_error(old: Tracklet, new: Tracklet) -> float:
    """How far `new` begins from where `old` should then be. One is the most that is believable."""
    gap = new.start - old.end
    # For a moment, a long vehicle's front and back may have a box each.
    if gap < -_MAX_OVERLAP or new.start <= old.start or new.end <= old.end:
        return np.inf
    before, old_size = old.motion(old.end - PROBATION, old.end)
    after, new_size = new.motion(new.start, new.start + PROBATION)
    size = np.maximum(old_size, new_size)
    if (size / np.minimum(old_size, new_size)).prod() > _MAX_SIZE_RATIO**2:
        return np.inf
    before, after = before / size, after / size
    speeds = np.hypot(*before), np.hypot(*after)
    if min(speeds) > _STANDING_SPEED and before @ after < 0.5 * speeds[0] * speeds[1]:
        return np.inf
    moved = (centres(new.rows[0].box) - centres(old.rows[-1].box)) / size
    if gap > _MOVING_WAIT:
        return float(np.hypot(*moved) / 0.4)
    # A box that slides behind something shrinks, so its middle may show only half of the speed.
    expected = (before + after) / 2 * gap
    along = np.clip(moved @ expected / (expected @ expected + 1e-9), 0.6, 2.4)
    return float(np.hypot(*(moved - along * expected)) / (0.5 + 0.15 * np.hypot(*expected)))


def _appearance(tracklet: Tracklet) -> Floats:
    crops = [np.asarray(shot.patch.to_image().resize((32, 32))) for shot in tracklet.shots.best()]
    images = torch.from_numpy(np.array(crops, np.uint8).reshape(-1, 32, 32, 3))
    return unit_rows(colour_histograms(images.permute(0, 3, 1, 2) / 255).sum(0).numpy())
