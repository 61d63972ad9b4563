"""The town's cameras, each with its own viewpoint, lighting and image quality."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.random import Generator

from samecar.arrays import Doubles

Style = Literal["source", "target", "varied"]


class Camera(NamedTuple):
    """Angles are in degrees. `yaw` is how it sees traffic in one of the road's two directions."""

    yaw: float
    pitch: float
    roll: float
    distance: float
    size: int
    """The longer side of a crop, in pixels."""
    blur: float
    noise: float
    haze: float
    tint: Doubles
    is_night: bool
    sun: Doubles
    ambient: float
    sky: float
    road: Doubles
    verge: Doubles


def draw_cameras(count: int, style: Style, random: Generator) -> list[Camera]:
    """Draw cameras of one style. The two domains differ as two real sites would.

    Source cameras are sharp, warm and mounted low. Target cameras are blurred, cool and mounted
    high, and some film at night. Varied cameras have either look, at any height.
    """
    if style == "varied":
        both = draw_cameras(count // 2, "target", random)
        both += draw_cameras(count - len(both), "source", random)
        return [camera._replace(pitch=random.uniform(5, 40)) for camera in both]
    between, is_target = random.uniform, style == "target"
    # Most cameras look along the road, and a few across it.
    yaws = 75 * np.linspace(-1, 1, 2 * count + 1)[1::2]
    cameras = []
    for number, yaw in enumerate(random.permutation(yaws * (0.5 + abs(yaws) / 120))):
        is_night = is_target and number % 5 == 3
        daylight = 0.45 if is_night else between(0.85, 1.15)
        sunshine = between(0.05, 0.35) if is_target else between(0.3, 0.55)
        cast = (1.1, 1, 0.8) if is_night else (0.97, 1, 1.04) if is_target else (1.05, 1, 0.92)
        camera = Camera(
            yaw=yaw + between(-5, 5),
            pitch=between(12, 34) if is_target else between(6, 22),
            roll=between(-5, 5),
            distance=between(10, 30),
            size=int(between(72, 128) if is_target else between(112, 144)),
            blur=between(0.4, 1.1) if is_target else between(0, 0.4),
            noise=0.02 if is_night else between(0.003, 0.012),
            haze=between(0.03, 0.16) if is_target else between(0, 0.03),
            tint=np.array(cast) * between(0.96, 1.04, 3),
            is_night=is_night,
            sun=daylight * sunshine * np.array([*between(-0.7, 0.7, 2), 0.75]),
            ambient=daylight * (1.05 - 0.7 * sunshine),
            sky=daylight * between(0.5, 1.3),
            road=daylight * between(0.3, 0.55) * between(0.97, 1.03, 3),
            verge=daylight * between(0.2, 0.5) * between((0.7, 0.9, 0.5), (1.3, 1.2, 1)),
        )
        cameras.append(camera)
    return cameras


class View:
    """A camera's perspective on a vehicle that it sees at `yaw`."""

    def __init__(self, camera: Camera, yaw: float) -> None:
        yaw, pitch, roll = np.radians([yaw, camera.pitch, camera.roll])
        back = np.array([np.cos(yaw) * np.cos(pitch), np.sin(yaw) * np.cos(pitch), np.sin(pitch)])
        right = np.array([-np.sin(yaw), np.cos(yaw), 0])
        down = np.cross(right, back)
        cos, sin = np.cos(roll), np.sin(roll)
        self.eye = back * camera.distance + (0, 0, 0.8)
        self._axes = np.stack([cos * right + sin * down, cos * down - sin * right, -back], axis=1)
        self._corner, self._scale = np.zeros(2), 1.0

    def project(self, points: Doubles) -> Doubles:
        """Return each point's column, row and inverse depth."""
        seen = (points - self.eye) @ self._axes
        inverse_depth = 1 / seen[..., 2:].clip(0.5)
        return np.concatenate(
            [(seen[..., :2] * inverse_depth - self._corner) * self._scale, inverse_depth], -1
        )

    def frame(self, points: Doubles, margins: Doubles, size: int) -> tuple[int, int]:
        """Crop to the points as a tracker would, and return the width and height."""
        flat = self.project(points.reshape(-1, 3)).T[:2]
        low, high = flat.min(axis=1), flat.max(axis=1)
        low, high = low - margins[:2] * (high - low), high + margins[2:] * (high - low)
        self._corner, self._scale = low, size / (high - low).max()
        width, height = ((high - low) * self._scale).round().astype(int)
        return int(width), int(height)

    def zoom(self, size: tuple[int, int], focal_length: float) -> None:
        """Centre a whole frame of this width and height on what the camera looks at."""
        self._corner, self._scale = -np.array(size) / 2 / focal_length, focal_length

    def ground(self, columns: Doubles, rows: Doubles) -> tuple[Doubles, Doubles]:
        """Return the x and y of the ground that shows at these pixels."""
        right, down = columns / self._scale + self._corner[0], rows / self._scale + self._corner[1]
        x, y, z = (right * axis[0] + down * axis[1] + axis[2] for axis in self._axes)
        return self.eye[0] - self.eye[2] * x / z, self.eye[1] - self.eye[2] * y / z
