"""Small videos of a box that crosses a grey picture, and ways to damage them."""

from fractions import Fraction
from types import SimpleNamespace

import av
import numpy as np

SIZE = (160, 96)
RATE = 20


def box_at(frame):
    """Left, top, right and bottom in a frame, counted from 1."""
    return 2 * frame, 30, 2 * frame + 32, 50


def picture(frame):
    """Frame 0 is the empty road."""
    pixels = np.full((*SIZE[::-1], 3), 110, np.uint8)
    left, top, right, bottom = box_at(frame)
    pixels[top:bottom, left:right] = (220, 30, 30) if frame else 110
    return pixels


def shown(frame):
    """Which frame of the scene a decoded one is, by where the box begins."""
    return round(np.flatnonzero(frame.rgb()[40, :, 0] > 170)[0] / 2)


def film(path, frames=range(1, 61), *, codec="libx264", b_frames=0, edit=None, **metadata):
    """`edit(index, packet)` returns the packet to write in its place, or None to leave it out."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w", format="vob" if path.suffix == ".mpg" else None) as file:
        file.metadata.update(metadata)
        options = {"g": "10", "bf": str(b_frames), "sc_threshold": "0", "b_strategy": "0"}
        if codec == "libx265":
            options = {"x265-params": "log-level=none:vui-timing-info=0"}
        stream = file.add_stream(codec, RATE, options)
        stream.width, stream.height = SIZE
        stream.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        packets = []
        for index, number in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(picture(number), "rgb24")
            frame.pts, frame.time_base = index, Fraction(1, RATE)
            packets += stream.encode(frame)
        for index, packet in enumerate([*packets, *stream.encode()]):
            if (kept := edit(index, packet) if edit else packet) is not None:
                file.mux(kept)
    return path


def shifted(seconds, since=0):
    """An edit that moves the clock."""

    def edit(index, packet):
        if index >= since:
            packet.pts, packet.dts = packet.pts + seconds * RATE, packet.dts + seconds * RATE
        return packet

    return edit


def spoil(path, frame):
    """Overwrite one frame of an MP4 file with zeros."""
    with av.open(str(path)) as file:
        packets = sorted((p.pts, p.pos, p.size) for p in file.demux(video=0) if p.size)
    _, place, size = packets[frame - 1]
    with path.open("rb+") as file:
        file.seek(place)
        file.write(bytes(size))
    return path


def stand_in_detector(patch):
    """Have the detector find the red box, so that tests need no network. `patch` is `setattr`."""
    from samecar.video.detection import Detections, Detector

    def detect(self, camera, frame):
        rows, columns = np.nonzero(frame.rgb()[..., 0] > 170)
        if not len(rows):
            return Detections.empty()
        box = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
        return Detections(np.array([box], float), np.array([0.95]), np.array([0]))

    patch(Detector, "detect", detect)
    patch(Detector, "prepare", lambda self, cameras: None)
    patch(Detector, "teacher", SimpleNamespace(classify=lambda image: "car"))
