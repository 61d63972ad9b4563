"""A video's frames, and boxes cut from them without converting whole frames to RGB."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image

from samecar.arrays import Pixels
from samecar.errors import InputError, needs_extra

with needs_extra("video"):
    import av
    from av.container import InputContainer

Box = tuple[int, int, int, int]

_SAMPLED_BYTES = 2**20
_SHARPNESS_LINES = 16


@dataclass(frozen=True)
class Footage:
    """A video file. Sizes and boxes are those of the upright picture, which trackers see."""

    path: Path
    frame_count: int
    stored_size: tuple[int, int]
    turns: int
    """Quarter turns anticlockwise from the stored picture to the upright one."""

    @classmethod
    def probe(cls, path: Path) -> "Footage":
        """Count the frames without decoding more than the first."""
        first, count = None, 0
        with _opened(path) as container:
            for packet in container.demux(video=0):
                count += packet.size > 0
                first = first or next(iter(packet.decode()), None)
        if first is None:
            raise InputError(f"{path} has no frames.")
        return cls(path, count, (first.width, first.height), round(first.rotation / 90) % 4)

    @property
    def size(self) -> tuple[int, int]:
        return self.stored_size[::-1] if self.turns % 2 else self.stored_size

    def frames(self) -> Iterator[tuple[float, av.VideoFrame]]:
        """Yield each frame with its own timestamp, in seconds since the first."""
        with _opened(self.path) as container:
            stream = container.streams.video[0]
            stream.thread_type = "AUTO"
            rate, origin = stream.guessed_rate or 25, None
            for index, frame in enumerate(container.decode(stream)):
                # A bare stream, such as a .h264 file, has only a frame rate.
                time = float(index / rate) if frame.pts is None else frame.time
                origin = time if origin is None else origin
                yield time - origin, frame

    def cut(self, frame: av.VideoFrame, boxes: list[Box]) -> list["Patch"]:
        """Return views of the boxes in a frame."""
        layout = "yuvj420p" if frame.format.name == "yuvj420p" else "yuv420p"
        # This does nothing to the frames of nearly every camera.
        frame = frame.reformat(*self.stored_size, format=layout)
        planes = [np.rot90(_pixels(plane), self.turns) for plane in frame.planes]
        patches = []
        for left, top, right, bottom in boxes:
            # Colour is stored for squares of four pixels, so the cut goes round whole squares.
            x, y = left // 2, top // 2
            parts = [planes[0][2 * y : bottom + bottom % 2, 2 * x : right + right % 2]]
            parts += [plane[y : -(-bottom // 2), x : -(-right // 2)] for plane in planes[1:]]
            within = (left - 2 * x, top - 2 * y, right - 2 * x, bottom - 2 * y)
            patches.append(Patch(parts, within, layout, frame.colorspace, frame.color_range))
        return patches


@dataclass(frozen=True, eq=False)
class Patch:
    """Part of a frame, still in the video's own brightness and colour planes."""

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

    def kept(self) -> "Patch":
        """Copy the pixels, which lets go of the frame."""
        return replace(self, planes=[plane.copy() for plane in self.planes])

    def to_image(self) -> Image.Image:
        height, width = self.planes[0].shape
        frame = av.VideoFrame(width, height, self.layout)
        frame.colorspace, frame.color_range = self.colorspace, self.color_range
        for plane, part in zip(frame.planes, self.planes, strict=True):
            _pixels(plane)[:] = part
        return Image.fromarray(frame.to_ndarray(format="rgb24", threads=1)).crop(self.box)


def identify(path: Path) -> str:
    """Hash a video by its length and its two ends, which is quick at any size."""
    size = path.stat().st_size
    with path.open("rb") as file:
        head = file.read(_SAMPLED_BYTES)
        file.seek(max(0, size - _SAMPLED_BYTES))
        return hashlib.sha256(b"%d %b%b" % (size, head, file.read())).hexdigest()


def _pixels(plane: av.video.plane.VideoPlane) -> Pixels:
    rows = np.asarray(plane, np.uint8).reshape(plane.height, plane.line_size)
    return rows[:, : plane.width]


@contextmanager
def _opened(path: Path) -> Iterator[InputContainer]:
    try:
        # FFmpeg would take the start of a relative name such as `08:30.mp4` for a protocol.
        with av.open(str(path.absolute()), metadata_errors="ignore") as container:
            if not container.streams.video:
                raise InputError(f"{path} has no video in it.")
            yield container
    except av.FFmpegError as error:
        raise InputError(f"{path} cannot be read as a video: {error.strerror}.") from error
