"""The geometry of boxes, each as left, top, right and bottom."""

from typing import TypeVar

import numpy as np

from samecar.arrays import Doubles, Floats

Boxes = TypeVar("Boxes", Floats, Doubles)


def sides(boxes: Boxes) -> Boxes:
    """Return each box's width and height."""
    return boxes[..., 2:] - boxes[..., :2]


def areas(boxes: Doubles) -> Doubles:
    """Return each box's area."""
    return sides(boxes).prod(-1)


def centres(boxes: Boxes) -> Boxes:
    """Return each box's middle, as x and y."""
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def intersections(first: Doubles, second: Doubles) -> Doubles:
    """Return the area that each first box shares with each second one."""
    left, top, right, bottom = first.T[..., None]
    width = np.minimum(right, second[:, 2]) - np.maximum(left, second[:, 0])
    height = np.minimum(bottom, second[:, 3]) - np.maximum(top, second[:, 1])
    return np.maximum(width, 0) * np.maximum(height, 0)


def iou(first: Doubles, second: Doubles) -> Doubles:
    """Return the intersection over union of every pair."""
    shared = intersections(first, second)
    return shared / np.maximum(areas(first)[:, None] + areas(second) - shared, 1e-9)


def covered(first: Doubles, second: Doubles) -> Doubles:
    """Return the share of each first box that lies inside each second one."""
    return intersections(first, second) / np.maximum(areas(first), 1e-9)[:, None]
