"""The two labels of section 3.2 of the dual-level viewpoint paper, and names for a yaw."""

import numpy as np

from samecar.arrays import Floats, Ints
from samecar.data.boxes import centres

NO_ANGLE = 181
"""Marks an image that lacks one of the five parts."""

VIEWS = ("front", "left front", "left", "left rear", "rear", "right rear", "right", "right front")

_LENGTH_TO_WIDTH = 4.5 / 1.8


def part_angles(boxes: Floats, shapes: Ints) -> Floats:
    """Eq. 1: the degrees, at the window, between the middle of the mirrors and of the lights.

    `shapes` holds each image's width and height, since stretching an image changes its angles.
    The printed equation takes an absolute value, which would fold the rear onto the front.
    """
    points = centres(boxes) * shapes[:, None]
    window, mirrors, lights = points[:, 0], points[:, 1:3].mean(1), points[:, 3:].mean(1)
    (x1, y1), (x2, y2) = (mirrors - window).T, (lights - window).T
    # The same as the arccosine of the normalised dot product, and exact near 0 and 180.
    angles = np.degrees(np.arctan2(abs(x1 * y2 - x2 * y1), x1 * x2 + y1 * y2))
    is_defined = np.hypot(x1, y1) * np.hypot(x2, y2) > 0
    return np.where(is_defined, angles, NO_ANGLE).astype(np.float32)


def orientations(angles: Floats, bins: int) -> Ints:
    """Eq. 2: number `bins` equal parts of 0 to 180 from 1. NO_ANGLE gets `bins + 1`."""
    within = np.minimum(angles.astype(np.float64) * bins // 180, bins - 1) + 1
    return np.where(angles == NO_ANGLE, bins + 1, within).astype(np.int64)


def apparent_yaws(yaws: Floats) -> Floats:
    """Warp yaws so that at 45 degrees a car's front and side look equally wide.

    A car is long, so that happens at a true yaw of 22. The four square-on views stay as they are.
    """
    radians = np.radians(yaws)
    return (np.degrees(np.arctan2(_LENGTH_TO_WIDTH * np.sin(radians), np.cos(radians))) + 360) % 360


def off_axis(yaws: Floats) -> Floats:
    """Return how far each view seems turned from the front, left or right, from 0 to 180."""
    return 180 - abs(apparent_yaws(yaws) - 180)


def views(yaws: Floats) -> Ints:
    """Return the index in VIEWS of the name that a person would give each yaw."""
    return np.round(apparent_yaws(yaws) * len(VIEWS) / 360).astype(np.int64) % len(VIEWS)
