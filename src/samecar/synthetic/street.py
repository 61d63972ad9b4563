"""A camera's whole picture of its street, with no vehicles. The road runs along x."""

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from PIL import Image, ImageFilter

from samecar.arrays import Doubles, Floats
from samecar.synthetic.cameras import Camera, View
from samecar.synthetic.photograph import clouds, expose

LANE_METRES = 3.5

_PAVEMENT_METRES = 2.4
_TEXTURE = 256


def paint_street(
    view: View, camera: Camera, size: tuple[int, int], lanes: int, random: Generator
) -> Image.Image:
    """Paint asphalt with `lanes` in each direction, its markings, pavements and verges."""
    rows, columns = np.ogrid[0.5 : size[1], 0.5 : size[0]]
    x, y = view.ground(columns, rows)
    pixel = np.hypot(*np.gradient(y))
    kerb = lanes * LANE_METRES + 0.4

    def texture(metres: float, along: float = 1) -> Floats:
        noise = clouds((_TEXTURE, _TEXTURE), _TEXTURE // 4, random)
        indices = ((4 * each / metres).astype(int) % _TEXTURE for each in (x / along, y))
        return noise[tuple(indices)]

    def cover(distance: Doubles, half_width: float, colour: Doubles, shade: ArrayLike = 1) -> None:
        """Paint what is within `half_width` metres of a line along the road, with soft edges."""
        share = ((half_width - abs(distance)) / pixel + 0.5).clip(0, 1)[..., None]
        canvas[:] += share * (np.multiply.outer(shade, colour) - canvas)

    grass = 1 + 0.2 * texture(2.5) + 0.25 * texture(0.15)
    canvas = np.multiply.outer(grass, camera.verge * (0.9, 1, 0.75)).astype(np.float32)
    joints = (x % 1.2 < 0.06) | ((abs(y) - kerb) % 1.2 < 0.05)
    slabs = 1 + 0.06 * texture(1.2) - 0.14 * joints
    cover(y, kerb + _PAVEMENT_METRES, 0.35 + camera.road * (0.62, 0.56, 0.48), slabs)
    cover(y, kerb + 0.2, 0.45 + 0.6 * camera.road)
    cover(y, kerb, 0.5 * camera.road)
    wheel_tracks = 0.04 * np.cos(4 * np.pi * y / LANE_METRES)
    asphalt = 1 + wheel_tracks + 0.05 * texture(0.9, 9) + 0.04 * texture(3) + 0.04 * texture(0.06)
    cover(y, kerb - 0.1, 0.85 * camera.road, asphalt)
    white = np.full(3, 0.8 * camera.ambient + 0.15)
    cover(abs(y) - lanes * LANE_METRES, 0.06, white)
    for line in range(1 - lanes, lanes):
        cover(np.where(x % 6 < 3, y - line * LANE_METRES, np.inf), 0.07, white)
    return expose(canvas, camera, random).filter(ImageFilter.GaussianBlur(0.4 + camera.blur / 2))
