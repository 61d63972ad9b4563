"""The vehicles in one image, and the geometry of boxes."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import linear_sum_assignment

from samecar.arrays import Doubles, Ints, Mask, Texts

CLASSES = ("car", "motorcycle", "bus", "truck", "vehicle")
UNNAMED = CLASSES.index("vehicle")
"""Something shaped like a vehicle that the detector has no name for, such as a car from above."""
PERSON = "person"
"""Never a class of a detection. It is only a reason to drop a track."""

CONFIDENT, POSSIBLE = 0.6, 0.25
"""The scores from which a box can start a track, and from which it can continue one."""

MIN_SIDE = 32
"""The pixels on its longer side below which a vehicle is too small to re-identify."""

_SAME_IOU, _NESTED_IOU, _NESTED = 0.55, 0.35, 0.9


@dataclass(frozen=True, eq=False)
class Detections:
    """One row for each vehicle."""

    boxes: Doubles
    """N x 4: left, top, right and bottom in pixels."""
    scores: Doubles
    labels: Ints
    """Indices into `CLASSES`."""

    @classmethod
    def empty(cls) -> "Detections":
        return cls(np.empty((0, 4)), np.empty(0), np.empty(0, np.int64))

    @classmethod
    def concatenate(cls, parts: list["Detections"]) -> "Detections":
        columns = zip(*((each.boxes, each.scores, each.labels) for each in parts), strict=True)
        return cls(*map(np.concatenate, columns))

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, rows: Ints | Mask) -> "Detections":
        return Detections(self.boxes[rows], self.scores[rows], self.labels[rows])

    @property
    def classes(self) -> Texts:
        return np.array(CLASSES, object)[self.labels]

    def resized(self, old: ArrayLike, new: ArrayLike) -> "Detections":
        """Move the boxes from an image of one width and height to an image of another."""
        boxes = (self.boxes / np.tile(old, 2)).clip(0, 1) * np.tile(new, 2)
        return replace(self, boxes=boxes)

    def merged(self) -> "Detections":
        """Non-maximum suppression with box voting: one mean box for each vehicle, best first."""
        ranked = self[np.argsort(-self.scores, kind="stable")]
        overlap, inside = iou(ranked.boxes, ranked.boxes), covered(ranked.boxes, ranked.boxes)
        is_same = overlap > _SAME_IOU
        is_part = (overlap > _NESTED_IOU) & (np.maximum(inside, inside.T) > _NESTED)
        is_kept = np.ones(len(self), bool)
        for row, duplicates in enumerate(np.triu(is_same | is_part, 1)):
            if is_kept[row]:
                is_kept &= ~duplicates
        is_kept &= overlap.diagonal() > 0
        votes = (is_same * overlap**2 * ranked.scores**2)[is_kept]
        return replace(ranked[is_kept], boxes=votes @ ranked.boxes / votes.sum(1, keepdims=True))


def sides(boxes: Doubles) -> Doubles:
    """Return each box's width and height."""
    return boxes[..., 2:] - boxes[..., :2]


def centres(boxes: Doubles) -> Doubles:
    """Return each box's middle, as x and y."""
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def iou(first: Doubles, second: Doubles) -> Doubles:
    """Return the intersection over union of every pair."""
    shared = _intersections(first, second)
    union = sides(first).prod(1)[:, None] + sides(second).prod(1) - shared
    return shared / np.maximum(union, 1e-9)


def covered(first: Doubles, second: Doubles) -> Doubles:
    """Return the share of each first box that lies inside each second one."""
    return _intersections(first, second) / np.maximum(sides(first).prod(1), 1e-9)[:, None]


def agreement(found: Detections, wanted: Detections, min_width: float) -> Ints:
    """Count true positives, false positives and misses at IoU 0.5, among boxes this wide.

    All confident boxes are matched first, so a pair on both sides of the limit is no error.
    """
    ours, theirs = (each.boxes[each.scores >= CONFIDENT] for each in (found, wanted))
    is_match = iou(ours, theirs) >= 0.5
    rows, columns = linear_sum_assignment(is_match, maximize=True)
    rows, columns = rows[is_match[rows, columns]], columns[is_match[rows, columns]]
    ours_count, theirs_count = (sides(each)[:, 0] >= min_width for each in (ours, theirs))
    hits = theirs_count[columns].sum()
    return np.array([hits, np.delete(ours_count, rows).sum(), theirs_count.sum() - hits])


def f1(counts: Ints | Doubles) -> float:
    """Return the F1 of what `agreement` counted, which is 1 if there was nothing to find."""
    return float(2 * counts[0] / (counts[0] + counts.sum())) if counts.any() else 1.0


def _intersections(first: Doubles, second: Doubles) -> Doubles:
    low = np.maximum(first[:, None, :2], second[:, :2])
    shared = (np.minimum(first[:, None, 2:], second[:, 2:]) - low).clip(0)
    return shared[..., 0] * shared[..., 1]
