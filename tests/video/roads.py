"""Coloured boxes that drive over a grey road, and a stand-in for the large detector."""

from typing import NamedTuple

import numpy as np

from samecar.video.detection import Detections, Detector
from samecar.video.frames import Frame

SIZE = (320, 180)
RATE = 10
PAINTS = {"red": (220, 30, 30), "blue": (30, 30, 220), "green": (30, 200, 30)}


class Car(NamedTuple):
    paint: str
    seconds: tuple
    lefts: tuple
    """Where its left side is at those times. Before and after them, it is not there."""
    top: int = 100
    size: tuple = (44, 30)

    def box(self, now):
        left = round(np.interp(now, self.seconds, self.lefts))
        return left, self.top, left + self.size[0], self.top + self.size[1]


def picture(cars, now, light=1.0):
    """Later cars hide earlier ones."""
    pixels = np.full((*SIZE[::-1], 3), 110, np.uint8)
    for car in cars:
        if car.seconds[0] <= now <= car.seconds[-1]:
            left, top, right, bottom = np.clip(car.box(now), 0, None)
            pixels[top:bottom, left:right] = PAINTS[car.paint]
    return (pixels * light).astype(np.uint8)


def frames(cars, seconds, light=1.0):
    for number in range(round(seconds * RATE)):
        yield Frame.from_rgb(picture(cars, number / RATE, light), number + 1, number / RATE)


class StandInTeacher:
    """Finds one box for each paint."""

    def __init__(self, label=0, opinion="car"):
        self.label, self.opinion, self.calls = label, opinion, 0

    def detect(self, image):
        self.calls += 1
        boxes, image = [], image.astype(np.int16)
        for channel in range(3):
            mask = image[..., channel] > 2 * np.maximum(
                image[..., channel - 1], image[..., channel - 2]
            )
            if mask.sum() > 100:
                columns, rows = (np.flatnonzero(mask.any(axis)) for axis in (0, 1))
                boxes.append([columns[0], rows[0], columns[-1] + 1, rows[-1] + 1])
        count = len(boxes)
        boxes = np.reshape(boxes, (count, 4)).astype(float)
        return Detections(boxes, np.full(count, 0.95), np.full(count, self.label))

    def classify(self, crop):
        return self.opinion


def stand_in(label=0, opinion="car", **options):
    detector = Detector(**options)
    detector.teacher = StandInTeacher(label, opinion)
    return detector
