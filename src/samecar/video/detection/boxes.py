"""The vehicles in one image, and how well two detectors agree on them."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from samecar.arrays import Doubles, Ints, Mask, Texts
from samecar.data.boxes import covered, iou, sides

CLASSES = ("car", "motorcycle", "bus", "truck", "vehicle")
UNNAMED = CLASSES.index("vehicle")
"""Something shaped like a vehicle that the detector has no name for, such as a car from above."""
PERSON = "person"
"""Never a class of a detection. It is only a reason to drop a track."""

CONFIDENT, POSSIBLE = 0.6, 0.25
"""The scores from which a box can start a track, and from which it can continue one."""

MIN_SIDE = 32
"""The pixels on its longer side below which a vehicle is too small to re-identify."""

NESTED = 0.9
"""The share of a box that must lie in another for it to count as inside."""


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

    def merged(self, same_iou: float = 0.55) -> "Detections":
        """Non-maximum suppression with box voting: one mean box for each vehicle, best first."""
        import torch
        from torchvision.ops import nms

        found = self[sides(self.boxes).min(1) > 0]
        kept = found[nms(torch.tensor(found.boxes), torch.tensor(found.scores), same_iou).numpy()]
        # Nested boxes of not very different sizes are one vehicle and a part of it.
        inside, overlap = covered(kept.boxes, kept.boxes), iou(kept.boxes, kept.boxes)
        is_nested = (np.maximum(inside, inside.T) > NESTED) & (overlap > same_iou - 0.2)
        kept = kept[np.triu(is_nested, 1).sum(0) == 0]
        overlap = iou(kept.boxes, found.boxes)
        votes = (overlap > same_iou) * (overlap * found.scores) ** 2
        return replace(kept, boxes=votes @ found.boxes / votes.sum(1, keepdims=True))


def agreement(found: Detections, wanted: Detections, min_width: float) -> Ints:
    """Count true positives, false positives and misses at IoU 0.5, among boxes this wide.

    All confident boxes are matched first, so a pair on both sides of the limit is no error.
    """
    from scipy.optimize import linear_sum_assignment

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
