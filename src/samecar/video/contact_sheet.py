"""One picture that shows at a glance whether a video's tracks are right."""

import colorsys
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from samecar.arrays import Doubles
from samecar.data.boxes import centres
from samecar.video.frames import Frame
from samecar.video.track import Track
from samecar.wording import plural

_MOST_TRACKS = 64
_COLUMNS, _TILES = 4, 3
_TILE = (100, 76)
_CAPTION, _MARGIN = 20, 12
_STRIP = (_TILES * (_TILE[0] + 2), _TILE[1] + _CAPTION)
_WIDTH = _COLUMNS * (_STRIP[0] + _MARGIN) + _MARGIN
_SCENE = (960, 540)
_PATH_POINTS = 40
_PAPER, _INK = "#1c1f24", "#e8eaed"


class _Strip(NamedTuple):
    start: float
    caption: str
    tiles: list[Image.Image]
    path: Doubles


class ContactSheet:
    """A frame with the tracks' paths on it, above their crops. A long video shows a sample."""

    def __init__(self, title: str) -> None:
        self._title = title
        self._scene: Image.Image | None = None
        self._scale = 1.0
        self._strips: list[_Strip] = []
        self._tracks, self._step = 0, 1

    def see(self, frame: Frame) -> Frame:
        """Pass a frame on, and keep the first as the scene."""
        if self._scene is None:
            self._scale = float(min(np.divide(_SCENE, frame.size)))
            width, height = (max(2, round(side * self._scale)) for side in frame.size)
            self._scene = Image.fromarray(frame.rgb((width, height)))
        return frame

    def add(self, track: Track) -> None:
        if self._tracks % self._step == 0:
            self._strips.append(_strip(track))
        self._tracks += 1
        if len(self._strips) > _MOST_TRACKS:
            self._strips, self._step = self._strips[::2], 2 * self._step

    def save(self, path: Path) -> None:
        scene = self._scene or Image.new("RGB", (1, 1))
        top, pitch = scene.height + 4 * _MARGIN, _STRIP[1] + _MARGIN
        sheet = Image.new("RGB", (_WIDTH, top + -(-len(self._strips) // _COLUMNS) * pitch), _PAPER)
        corner = (_WIDTH - scene.width) // 2, 3 * _MARGIN
        sheet.paste(scene, corner)
        draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(13)
        shown = f"{len(self._strips)} of {plural(self._tracks, 'track')}"
        heading = f"{self._title}: {shown}. A dot marks where each ends."
        draw.text((_MARGIN, _MARGIN), heading, _INK, font)
        for index, strip in enumerate(sorted(self._strips, key=lambda strip: strip.start)):
            ink = tuple(round(255 * c) for c in colorsys.hsv_to_rgb(index * 0.382 % 1, 0.6, 1))
            points = (strip.path * self._scale).clip(0, scene.size) + corner
            draw.line(points.ravel().tolist(), ink, 2)
            draw.circle(points[-1].tolist(), 4, ink)
            row, column = divmod(index, _COLUMNS)
            x, y = _MARGIN + column * (_STRIP[0] + _MARGIN), top + row * pitch
            draw.text((x, y), strip.caption, ink, font)
            for n, tile in enumerate(strip.tiles):
                sheet.paste(tile, (x + n * (_TILE[0] + 2), y + _CAPTION))
        sheet.save(path, quality=85)


def _strip(track: Track) -> _Strip:
    start, end = track.seconds[[0, -1]]
    when = f"at {int(start // 60)}:{int(start % 60):02} for {end - start:.1f} s"
    words = (f"#{track.id}"[:22], track.colour, track.vehicle_class, when)
    shown = np.unique(np.linspace(0, len(track.images) - 1, _TILES).round().astype(int))
    tiles = [ImageOps.pad(track.images[n], _TILE, color=_PAPER) for n in shown]
    rows = np.linspace(0, len(track.boxes) - 1, _PATH_POINTS).astype(int)
    return _Strip(start, " ".join(filter(None, words)), tiles, centres(track.boxes[rows]))
