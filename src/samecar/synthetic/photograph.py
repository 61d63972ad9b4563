"""One crop of one vehicle, with the true boxes of its parts."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFilter

from samecar.arrays import Doubles, Floats, Ints, Mask
from samecar.synthetic.cameras import Camera, View
from samecar.synthetic.mesh import Surface
from samecar.synthetic.raster import apply_decals, rasterise, shade
from samecar.synthetic.vehicles import Vehicle

# Drawn at this size and then shrunk, which smooths the edges.
_CANVAS = 160
_FEWEST_PIXELS = {"window": 150, "mirror": 8, "light": 14}


class Photograph(NamedTuple):
    """A crop, and the name and box (x0, y0, x1, y1, from 0 to 1) of each part that shows."""

    image: Image.Image
    parts: list[tuple[str, Doubles]]


def photograph(vehicle: Vehicle, camera: Camera, yaw: float, random: Generator) -> Photograph:
    """Render the vehicle as the camera sees it at `yaw`."""
    view, positions = View(camera, yaw), vehicle.mesh.corners[..., :3]
    size = view.frame(positions[:, 0], random.uniform(-0.01, 0.09, 4), _CANVAS)
    seen, points = rasterise(view.project(positions), *vehicle.mesh, *size)
    apply_decals(seen, points, vehicle.decals)
    canvas = _street(view, camera, positions, size, random)
    lighting = view.eye, camera.sun, camera.ambient, draw_sky(camera, random)
    shade(canvas, seen, points, vehicle.materials, draw_glow(camera, random), *lighting)
    if random.random() < 0.08:
        left = random.integers(size[0])
        post = np.s_[:, left : left + random.integers(3, 14)]
        canvas[post], seen[post] = camera.verge * 0.6, -1
    return Photograph(_through_lens(canvas, camera, random), _parts(seen, points[..., 1] > 0, yaw))


def _street(
    view: View, camera: Camera, positions: Doubles, size: tuple[int, int], random: Generator
) -> Floats:
    """The road, its lines and verges, and the vehicle's shadow."""
    picture = Image.new("RGB", size, _bytes(camera.verge))

    def lay(rear: float, front: float, right: float, left: float, colour: Doubles) -> None:
        corners = [(rear, right, 0), (front, right, 0), (front, left, 0), (rear, left, 0)]
        outline = view.project(np.array(corners))[:, :2]
        ImageDraw.Draw(picture).polygon(outline.ravel().tolist(), _bytes(colour))

    lane, start = random.uniform(-0.7, 0.7), random.uniform(-9, -5)
    for x in range(-40, 40, 8):
        right, left = random.choice([2, 5.5, 9], 2)
        lay(x, x + 8, lane - right, lane + left, camera.road)
    for y in (lane - 1.75, lane + 1.75):
        for x in start + np.arange(0, 16, 4):
            lay(x, x + 2.2, y - 0.08, y + 0.08, camera.road * 1.7)
    length, width = positions[..., 0].max(), positions[..., 1].max() - 0.15
    for spread, darkness in [(0.25, 0.85), (0.12, 0.65), (0, 0.4), (-0.15, 0.2)]:
        x, y = length + spread, width + spread
        lay(-x, x, -y, y, camera.road * darkness)
    soft = np.asarray(picture.filter(ImageFilter.BoxBlur(1)), np.float32)
    soft *= ((1 + 0.15 * clouds(size, 9, random)) / 255)[..., None]
    return soft


def clouds(size: tuple[int, int], cells: int, random: Generator) -> Floats:
    """Smooth noise, from about -1 to 1."""
    coarse = Image.fromarray(random.uniform(-1, 1, (cells, cells)).astype(np.float32))
    return np.asarray(coarse.resize(size, Image.Resampling.BICUBIC))


def draw_sky(camera: Camera, random: Generator) -> Floats:
    """What glossy paint and glass reflect."""
    sky = clouds((96, 96), 12, random) * random.uniform(0, 1.2) + 0.8
    return (camera.sky * sky).clip(0.05)


def draw_glow(camera: Camera, random: Generator) -> Doubles:
    """The light that each surface gives off: all lamps are lit at night, and some by day."""
    glow = np.zeros((len(Surface), 3))
    if camera.is_night or random.random() < 0.15:
        glow[[Surface.HEADLIGHT, Surface.BULB]] = [(0.4, 0.4, 0.35), (1, 1, 0.9)]
    if camera.is_night or random.random() < 0.25:
        glow[[Surface.TAIL_LIGHT, Surface.BRAKE_LIGHT]] = [(0.4, 0.04, 0.03), (0.8, 0.4, 0.2)]
    return glow


def expose(canvas: Floats, camera: Camera, random: Generator) -> Image.Image:
    """Turn light into pixels, with the camera's haze, colour cast and noise."""
    gain = (camera.tint * (1 - camera.haze) * 255).astype(np.float32)
    grain = (random.random(canvas.shape, np.float32) - 0.5) * (6 * 255 * camera.noise)
    exposed = canvas * gain + (grain + 255 * camera.haze * 0.6 * camera.ambient)
    return Image.fromarray(exposed.clip(0, 255).astype(np.uint8))


def _through_lens(canvas: Floats, camera: Camera, random: Generator) -> Image.Image:
    """Expose the crop at the camera's resolution and blur."""
    picture = expose(canvas, camera, random)
    scale = camera.size / _CANVAS * random.uniform(0.85, 1.1)
    size = round(picture.width * scale), round(picture.height * scale)
    return picture.resize(size, Image.Resampling.BILINEAR).filter(
        ImageFilter.GaussianBlur(camera.blur)
    )


def _parts(seen: Ints, is_left: Mask, yaw: float) -> list[tuple[str, Doubles]]:
    """The window and lights are those of the end that faces the camera."""
    window, light = (
        (Surface.WINDSCREEN, Surface.HEADLIGHT)
        if np.cos(np.radians(yaw)) > 0
        else (Surface.REAR_WINDOW, Surface.TAIL_LIGHT)
    )
    masks = [("window", seen == int(window))]
    for name, both in [("mirror", seen == int(Surface.MIRROR)), ("light", seen == int(light))]:
        masks += [(name, both & is_left), (name, both & ~is_left)]
    return [
        (name, _box(mask)) for name, mask in masks if np.count_nonzero(mask) >= _FEWEST_PIXELS[name]
    ]


def _box(mask: Mask) -> Doubles:
    xs, ys = np.flatnonzero(mask.any(axis=0)), np.flatnonzero(mask.any(axis=1))
    return np.array([xs[0], ys[0], xs[-1] + 1, ys[-1] + 1]) / np.tile(mask.shape[::-1], 2)


def _bytes(colour: Doubles) -> tuple[int, ...]:
    return tuple(min(int(255 * value), 255) for value in colour)
