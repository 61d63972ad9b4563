"""A vehicle driving through a camera's picture, rendered now and then and scaled in between."""

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFilter

from samecar.arrays import Doubles
from samecar.synthetic.cameras import Camera, View
from samecar.synthetic.photograph import draw_glow, draw_sky, expose
from samecar.synthetic.raster import apply_decals, rasterise, shade
from samecar.synthetic.street import LANE_METRES
from samecar.synthetic.vehicles import Vehicle

_METRES_BETWEEN_RENDERS = 4.0
# Rendered larger and then shrunk, which smooths the edges.
_OVERSAMPLING = 1.5
_LARGEST_RENDER = 320
_SHADOW_SPREAD, _SHADOW_ALPHA = 0.15, 170


class Sprite:
    """One passage. The vehicle keeps `lane` metres to the right of the middle of the road."""

    def __init__(
        self,
        vehicle: Vehicle,
        camera: Camera,
        view: View,
        is_oncoming: bool,
        lane: float,
        random: Generator,
    ) -> None:
        self._vehicle, self._camera, self._view, self._random = vehicle, camera, view, random
        self._lane, self._rotation = lane, np.array([1, 1, 1] if is_oncoming else [-1, -1, 1])
        self._sky, self._glow = draw_sky(camera, random), draw_glow(camera, random)
        self._outline = vehicle.mesh.corners[:, 0, :3]
        length, width, _ = self._outline.max(axis=0) + np.array([_SHADOW_SPREAD, 0, 0])
        corners = np.array([(1, 1, 0), (1, -1, 0), (-1, -1, 0), (-1, 1, 0)])
        self._shadow = corners * (length, width, 0)
        self._picture, self._rendered_at = Image.new("RGBA", (1, 1)), -np.inf

    def depth_order(self, metres: float) -> tuple[float, float]:
        """A key that sorts far before near: by lane, and then along it."""
        x, y, _ = np.array([metres, -self._lane, 0]) * self._rotation * np.sign(self._view.eye)
        return y // LANE_METRES, x

    def draw(self, frame: Image.Image, metres: float) -> Doubles:
        """Draw it `metres` past the middle of the picture, and return its unclipped xyxy box."""
        box = self._box(self._outline, metres)
        if (box[2:] > 0).all() and (box[:2] < frame.size).all():
            if metres - self._rendered_at > _METRES_BETWEEN_RENDERS:
                # For half-way to the next render, which halves the error of perspective.
                self._picture = self._render(metres + _METRES_BETWEEN_RENDERS / 2)
                self._rendered_at = metres
            extent = self._extent(box, metres).round().astype(int).tolist()
            size = extent[2] - extent[0], extent[3] - extent[1]
            scaled = self._picture.resize(size, Image.Resampling.BILINEAR)
            frame.paste(scaled, (extent[0], extent[1]), scaled)
        return box

    def _project(self, points: Doubles, metres: float) -> Doubles:
        return self._view.project((points + np.array([metres, -self._lane, 0])) * self._rotation)

    def _box(self, points: Doubles, metres: float) -> Doubles:
        columns, rows, _ = self._project(points, metres).T
        return np.array([columns.min(), rows.min(), columns.max(), rows.max()])

    def _extent(self, box: Doubles, metres: float) -> Doubles:
        """The box grown to hold the shadow and its soft edge."""
        shadow = self._box(self._shadow, metres)
        low, high = np.minimum(box, shadow)[:2], np.maximum(box, shadow)[2:]
        return np.concatenate([low - 0.04 * (high - low), high + 0.04 * (high - low)])

    def _render(self, metres: float) -> Image.Image:
        """The vehicle and its shadow, on a clear background."""
        vehicle, camera = self._vehicle, self._camera
        extent = self._extent(self._box(self._outline, metres), metres)
        size = extent[2:] - extent[:2]
        scale = min(_OVERSAMPLING, _LARGEST_RENDER / size.max())
        width, height = np.ceil(size * scale).astype(int).tolist()

        def on_canvas(points: Doubles) -> Doubles:
            flat = self._project(points, metres)
            flat[..., :2] = (flat[..., :2] - extent[:2]) * (width, height) / size
            return flat

        seen, points = rasterise(
            on_canvas(vehicle.mesh.corners[..., :3]), *vehicle.mesh, width, height
        )
        apply_decals(seen, points, vehicle.decals)
        canvas = np.zeros((height, width, 3), np.float32)
        eye = self._view.eye * self._rotation - (metres, -self._lane, 0)
        lighting = eye, camera.sun * self._rotation, camera.ambient, self._sky
        shade(canvas, seen, points, vehicle.materials, self._glow, *lighting)

        alpha = Image.new("L", (width, height))
        footprint = on_canvas(self._shadow)[:, :2].ravel().tolist()
        ImageDraw.Draw(alpha).polygon(footprint, _SHADOW_ALPHA)
        alpha = alpha.filter(ImageFilter.BoxBlur(min(width, height) / 30))
        alpha.paste(255, mask=Image.fromarray(seen >= 0))
        picture = expose(canvas, camera, self._random)
        picture.putalpha(alpha)
        return picture
