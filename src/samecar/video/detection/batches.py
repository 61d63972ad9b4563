"""Training batches: windows of labelled frames, with other frames' vehicles pasted in."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from PIL import Image

from samecar.arrays import Doubles, Floats, Ints, Pixels
from samecar.data.boxes import areas, centres, covered, sides
from samecar.video.detection.boxes import CONFIDENT, Detections

Picture = tuple[Image.Image, Detections]
"""A frame at the student's size, and the teacher's boxes in its pixels."""

_BILINEAR = Image.Resampling.BILINEAR
_GREY = (114, 114, 114)
_LEAST_SIDE, _LEAST_PASTED_SIDE = 3, 12
_MOST_PASTED = 2
_RAMP = np.linspace(-1, 1, 32) ** 4
_SOFT_OVAL = Image.fromarray((510 * (1.25 - _RAMP - _RAMP[:, None])).clip(0, 255).astype(np.uint8))


class Batches:
    """Draws random windows. A few labelled frames go far, since no two windows are alike."""

    def __init__(self, pictures: Sequence[Picture], random: Generator) -> None:
        self._pictures, self._random = pictures, random
        self._cutouts = [(each, row) for each in pictures for row in _whole_vehicles(*each)]
        # Rare classes are pasted more often.
        labels = np.array([found.labels[row] for (_, found), row in self._cutouts], int)
        chances = np.bincount(labels)[labels] ** -0.5
        self._chances = chances / chances.sum()

    def draw(self, count: int, side: int) -> tuple[Pixels, Floats]:
        """Return square images, and N x K x 6 targets: box, score and class, padded with zeros."""
        images, rows = zip(*(self._augmented(side) for _ in range(count)), strict=True)
        targets = np.zeros((count, max(1, *map(len, rows)), 6), np.float32)
        for target, each in zip(targets, rows, strict=True):
            target[: len(each)] = each
        return np.stack(images), targets

    def _augmented(self, side: int) -> tuple[Pixels, Doubles]:
        random = self._random
        window, rows = self._window(side)
        for _ in range(random.integers(_MOST_PASTED + 1) if self._cutouts else 0):
            rows = self._paste(window, rows)
        if random.random() < 0.7:
            gamma, gain = np.exp(random.uniform(-0.35, 0.35, 2))
            levels = gain * random.uniform(0.93, 1.07, (3, 1)) * np.linspace(0, 1, 256) ** gamma
            window = window.point((255 * levels.clip(0, 1)).astype(int).ravel().tolist())
        pixels = np.asarray(window)
        if random.random() < 0.5:
            pixels, rows[:, [0, 2]] = pixels[:, ::-1], side - rows[:, [2, 0]]
        if random.random() < 0.15:  # Paint comes in all colours.
            pixels = pixels[..., random.permutation(3)]
        return pixels, rows

    def _window(self, side: int) -> tuple[Image.Image, Doubles]:
        """Cut part of a frame at a random zoom, more often than not around a vehicle."""
        random, zoom = self._random, self._zoom()
        image, found = self._pictures[int(random.integers(len(self._pictures)))]
        span, middle = np.minimum(side / zoom, image.size), random.uniform(0, image.size)
        if len(found) and random.random() < 0.6:
            chances = found.scores * np.sqrt(areas(found.boxes) + 1)
            middle = centres(random.choice(found.boxes, p=chances / chances.sum()))
            middle += random.uniform(-0.4, 0.4, 2) * span
        corner = (middle - span / 2).clip(0, image.size - span)
        size = np.maximum(np.rint(span * zoom), 1).astype(int)
        part = (*corner, *np.minimum(corner + span, image.size))
        window = Image.new("RGB", (side, side), _GREY)
        window.paste(image.resize(size.tolist(), _BILINEAR, part))
        boxes = (found.boxes - np.tile(corner, 2)) * np.tile(zoom, 2)
        return window, _clipped(np.column_stack([boxes, found.scores, found.labels]), size)

    def _paste(self, window: Image.Image, rows: Doubles) -> Doubles:
        """Copy-paste augmentation. Nothing is pasted where it would hide or be lost in another."""
        (image, found), row = self._cutouts[
            self._random.choice(len(self._cutouts), p=self._chances)
        ]
        size = (sides(found.boxes[row]) * self._zoom()).astype(int)
        corner = self._random.integers(window.size) - size // 2
        box, others = np.concatenate([corner, corner + size])[None], rows[:, :4]
        if (covered(others, box) > 0.4).any() or (covered(box, others) > 0.6).any():
            return rows
        cutout = image.resize(size.tolist(), _BILINEAR, tuple(found.boxes[row]))
        window.paste(cutout, corner.tolist(), _SOFT_OVAL.resize(cutout.size, _BILINEAR))
        pasted = np.append(box, [[found.scores[row], found.labels[row]]], 1)
        return np.vstack([rows, _clipped(pasted, np.array(window.size))])

    def _zoom(self) -> Doubles:
        return np.exp(self._random.uniform(-0.2, 0.2) + self._random.uniform(-0.1, 0.1, 2))


def _whole_vehicles(image: Image.Image, found: Detections) -> Ints:
    """List the confident boxes that neither the picture's edge nor another box cuts."""
    boxes = found.boxes
    is_inside = ((boxes[:, :2] > 2) & (boxes[:, 2:] < np.subtract(image.size, 2))).all(1)
    is_clear = covered(boxes, boxes).sum(1) < 1.15
    is_large = sides(boxes).min(1) > _LEAST_PASTED_SIDE
    return np.flatnonzero(is_inside & is_clear & is_large & (found.scores >= CONFIDENT))


def _clipped(rows: Doubles, size: Ints) -> Doubles:
    """Cut boxes at the window's edge. A sliver of a vehicle is to be found with less confidence."""
    boxes = rows[:, :4].clip(0, np.tile(size, 2))
    shown = areas(boxes) / np.maximum(areas(rows[:, :4]), 1e-9)
    rows = np.column_stack([boxes, rows[:, 4] * np.minimum(1, shown / 0.3), rows[:, 5]])
    return rows[(sides(boxes) >= _LEAST_SIDE).all(1)]
