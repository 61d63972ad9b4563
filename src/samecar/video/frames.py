"""A decoded frame. Pixels stay in the video's own YUV planes until someone asks for RGB."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from PIL import Image

from samecar.arrays import Pixels
from samecar.errors import needs_extra

with needs_extra("video"):
    import av
    from av.video.reformatter import VideoReformatter

Box = tuple[int, int, int, int]
"""Left, top, right and bottom in pixels."""
Size = tuple[int, int]
"""Width and height in pixels."""

_SHARPNESS_LINES = 16


@dataclass(frozen=True)
class Geometry:
    """How a video's pictures are stored. Its first frame sets this for all the others."""

    stored_size: Size
    quarter_turns: int
    """Anticlockwise, from the stored picture to the upright one."""
    _scalers: dict[Size, VideoReformatter] = field(default_factory=dict, compare=False, repr=False)

    @classmethod
    def of(cls, picture: av.VideoFrame) -> "Geometry":
        return cls((picture.width, picture.height), round(picture.rotation / 90) % 4)

    def rotated(self, size: Size) -> Size:
        """Turn a stored size into an upright one, or back."""
        return size[::-1] if self.quarter_turns % 2 else size

    def scaler(self, size: Size) -> VideoReformatter:
        """Setting a scaler up costs more than using it, so each is kept."""
        return self._scalers.setdefault(size, VideoReformatter())


@dataclass(frozen=True, eq=False)
class Frame:
    """One frame of a file or a live stream. Sizes and boxes refer to the upright picture."""

    number: int
    """Counted from 1. A damaged frame is skipped, but keeps its number."""
    seconds: float
    """Since the start of the video. It always increases."""
    picture: av.VideoFrame
    geometry: Geometry

    @classmethod
    def from_rgb(cls, pixels: Pixels, number: int = 1, seconds: float = 0.0) -> "Frame":
        picture = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "rgb24")
        return cls(number, seconds, picture, Geometry.of(picture))

    @property
    def size(self) -> Size:
        return self.geometry.rotated(self.geometry.stored_size)

    def rgb(self, size: Size | None = None) -> Pixels:
        """Convert the whole frame, and scale it in the same step."""
        stored = self.geometry.rotated(size or self.size)
        picture = self.geometry.scaler(stored).reformat(self.picture, *stored, "rgb24", threads=1)
        return np.ascontiguousarray(np.rot90(picture.to_ndarray(), self.geometry.quarter_turns))

    def luma(self) -> Pixels:
        """The brightness plane, as a view."""
        return self._planes[0]

    def cut(self, box: Box) -> "Patch":
        """Return a view of a box that lies within the picture."""
        left, top, right, bottom = box
        # Colour is stored for squares of four pixels, so the cut goes round whole squares.
        x, y = left // 2, top // 2
        luma, *chroma = self._planes
        planes = [luma[2 * y : bottom + bottom % 2, 2 * x : right + right % 2]]
        planes += [plane[y : -(-bottom // 2), x : -(-right // 2)] for plane in chroma]
        within = (left - 2 * x, top - 2 * y, right - 2 * x, bottom - 2 * y)
        yuv = self._yuv
        return Patch(planes, within, yuv.format.name, yuv.colorspace, yuv.color_range)

    @cached_property
    def _yuv(self) -> av.VideoFrame:
        layout = "yuvj420p" if self.picture.format.name == "yuvj420p" else "yuv420p"
        # This does nothing to the frames of nearly every camera.
        return self.picture.reformat(*self.geometry.stored_size, format=layout)

    @cached_property
    def _planes(self) -> list[Pixels]:
        return [np.rot90(_pixels(plane), self.geometry.quarter_turns) for plane in self._yuv.planes]


@dataclass(frozen=True, eq=False)
class Patch:
    """Part of a frame, still in YUV."""

    planes: list[Pixels]
    box: Box
    layout: str
    colorspace: int
    color_range: int

    def sharpness(self) -> float:
        """The root mean square step in brightness along a few rows and columns."""
        energy = 0.0
        for luma in (self.planes[0], self.planes[0].T):
            lines = luma[:: max(1, len(luma) // _SHARPNESS_LINES)].astype(np.float32)
            steps = (lines[:, 1:] - lines[:, :-1]).ravel()
            energy += float(steps @ steps) / len(steps)
        return energy**0.5

    def copy(self) -> "Patch":
        """Copy the pixels, so that the frame can be freed."""
        return replace(self, planes=[plane.copy() for plane in self.planes])

    def to_image(self) -> Image.Image:
        height, width = self.planes[0].shape
        picture = av.VideoFrame(width, height, self.layout)
        picture.colorspace, picture.color_range = self.colorspace, self.color_range
        for plane, part in zip(picture.planes, self.planes, strict=True):
            _pixels(plane)[:] = part
        return Image.fromarray(picture.to_ndarray(format="rgb24", threads=1)).crop(self.box)


def _pixels(plane: av.video.plane.VideoPlane) -> Pixels:
    rows = np.asarray(plane, np.uint8).reshape(plane.height, plane.line_size)
    return rows[:, : plane.width]
