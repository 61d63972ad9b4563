"""The town's traffic as videos from fixed cameras, with true boxes and journeys."""

import math
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.random import Generator
from PIL import Image

from samecar.arrays import Doubles, Ints
from samecar.data.boxes import areas, sides
from samecar.data.tables import write_table
from samecar.data.times import format_time
from samecar.errors import InputError, needs_extra
from samecar.progress import with_progress
from samecar.synthetic.cameras import Camera, Style, View, draw_cameras
from samecar.synthetic.passages import CLASSES, Passages
from samecar.synthetic.signals import HEADWAY_SECONDS
from samecar.synthetic.sprites import Sprite
from samecar.synthetic.street import LANE_METRES, paint_street
from samecar.synthetic.traffic_crops import fleet_of
from samecar.synthetic.vehicles import Vehicle

with needs_extra("video"):
    import av

LabelledFrame = tuple[Image.Image, dict[int, Doubles]]
"""A frame, and by each passage's row its box: left, top, width, height and the share in view."""

_METRES_IN_VIEW = 26
# Long enough for a bus to drive in from outside the picture, and out again.
_MARGIN_SECONDS = 2.5
_LEAST_IN_VIEW = 0.3
_MOST_LANES = 3
_METRES_A_DEGREE = 111_195


def film_traffic(
    folder: Path,
    passages: Passages,
    *,
    size: tuple[int, int] = (640, 360),
    fps: int = 10,
    style: Style = "source",
    file_seconds: int = 300,
    seed: int = 0,
) -> Path:
    """Film each camera, and return the folder `videos`, which has a subfolder for each.

    Beside it go `site.toml` and `truth`: a MOT file for each video, and `journeys.csv`.
    """
    if not len(passages):
        raise InputError("There are no passages to film.")
    random = np.random.default_rng([seed, 3])
    cameras = draw_cameras(len(passages.camera_names), style, random)
    fleet = fleet_of(passages, random)
    first = math.floor(passages.start.min() - _MARGIN_SECONDS)
    seconds = math.ceil(passages.end.max() + _MARGIN_SECONDS) - first
    times = first + np.arange(seconds * fps) / fps
    spans: dict[int, list[float]] = {}
    for code, name in with_progress(list(enumerate(passages.camera_names)), "Filming"):
        rows = np.flatnonzero(passages.camera == code)
        frames = _frames(passages, rows, fleet, _mount(cameras[code], random), size, times, random)
        for start in range(first, first + seconds, file_seconds):
            stem = f"{name}/{name}_{datetime.fromtimestamp(start, UTC):%Y%m%d_%H%M%S}"
            part = islice(frames, file_seconds * fps)
            boxes = _record(folder / "videos" / f"{stem}.mp4", part, size, fps)
            _write_mot(folder / "truth" / f"{stem}.txt", boxes)
            for frame, row, _ in boxes:
                spans.setdefault(row, [start + frame / fps] * 2)[1] = start + frame / fps
    _write_journeys(folder / "truth" / "journeys.csv", passages, spans)
    _write_site(folder / "site.toml", passages)
    return folder / "videos"


def _mount(camera: Camera, random: Generator) -> Camera:
    """Put it high and aslant, so that vehicles drive into the picture and out of it."""
    yaw = math.copysign(28 + 0.35 * abs(camera.yaw), camera.yaw)
    pitch, distance = random.uniform(20, 27), random.uniform(24, 30)
    return camera._replace(yaw=yaw, pitch=pitch, distance=distance, roll=camera.roll / 3)


def _frames(
    passages: Passages,
    rows: Ints,
    fleet: dict[int, Vehicle],
    camera: Camera,
    size: tuple[int, int],
    times: Doubles,
    random: Generator,
) -> Iterator[LabelledFrame]:
    """Yield what one camera sees of its `rows` at each of the times."""
    view = View(camera, camera.yaw)
    view.zoom(size, 2.9 * size[1])
    lanes = _choose_lanes(passages, rows)
    street = paint_street(view, camera, size, max(lanes.values(), default=0) + 1, random)
    start, end = passages.start, passages.end
    waiting, sprites = rows[np.argsort(-start[rows])].tolist(), {}
    for time in times:
        while waiting and start[waiting[-1]] - _MARGIN_SECONDS <= time:
            row = waiting.pop()
            lane = (lanes[row] + 0.5) * LANE_METRES + random.uniform(-0.3, 0.3)
            vehicle = fleet[passages.vehicle[row]]
            sprites[row] = Sprite(vehicle, camera, view, passages.is_oncoming[row], lane, random)
        sprites = {row: each for row, each in sprites.items() if time < end[row] + _MARGIN_SECONDS}
        metres = {
            row: _METRES_IN_VIEW * ((time - start[row]) / (end[row] - start[row]) - 0.5)
            for row in sprites
        }
        frame, boxes = street.copy() if sprites else street, {}
        for row in sorted(sprites, key=lambda row: sprites[row].depth_order(metres[row])):
            box = sprites[row].draw(frame, metres[row])
            inside = box.clip(0, size * 2)
            if (share := areas(inside) / areas(box)) >= _LEAST_IN_VIEW:
                boxes[row] = np.r_[inside[:2], sides(inside), share]
        yield frame, boxes


def _choose_lanes(passages: Passages, rows: Ints) -> dict[int, int]:
    """Give each passage the first lane of its direction that is clear."""
    last = np.full((2, _MOST_LANES), -np.inf)
    lanes = {}
    for row in rows[np.argsort(passages.start[rows])].tolist():
        ahead = last[int(passages.is_oncoming[row])]
        is_clear = passages.start[row] - ahead > 0.95 * HEADWAY_SECONDS
        if not is_clear.any():
            raise InputError(
                f"This traffic needs more than {_MOST_LANES} lanes each way, which is too many "
                "to film. Simulate fewer vehicles, or more minutes."
            )
        lanes[row] = int(is_clear.argmax())
        ahead[lanes[row]] = passages.start[row]
    return lanes


def _record(
    path: Path, frames: Iterator[LabelledFrame], size: tuple[int, int], fps: int
) -> list[tuple[int, int, Doubles]]:
    """Write a video, and return each box in it, after its frame (from 0) and its passage."""
    path.parent.mkdir(parents=True, exist_ok=True)
    found = []
    with av.open(str(path.absolute()), "w") as container:
        options = {"preset": "ultrafast", "crf": "22", "g": str(5 * fps)}
        stream = container.add_stream("libx264", rate=fps, options=options)
        stream.width, stream.height = size
        previous = None
        for number, (picture, boxes) in enumerate(frames):
            # The empty street is converted once.
            if picture is not previous:
                frame = av.VideoFrame.from_ndarray(np.asarray(picture), format="rgb24")
                frame, previous = frame.reformat(format="yuv420p", threads=1), picture
            frame.pts = number
            container.mux(stream.encode(frame))
            found += [(number, row, box) for row, box in boxes.items()]
        container.mux(stream.encode())
    return found


def _write_mot(path: Path, boxes: list[tuple[int, int, Doubles]]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    line = "{},{},{:.1f},{:.1f},{:.1f},{:.1f},1,1,{:.2f}\n"
    path.write_text("".join(line.format(frame + 1, row + 1, *box) for frame, row, box in boxes))


def _write_journeys(path: Path, passages: Passages, spans: dict[int, list[float]]) -> None:
    names, classes = passages.camera_names, passages.vehicle_class
    rows = (
        (
            f"v{passages.vehicle[row]:04}",
            names[passages.camera[row]],
            row + 1,
            *map(format_time, spans[row]),
            CLASSES[classes[row]],
        )
        for row in sorted(spans)
    )
    write_table(path, ("vehicle", "camera", "track", "time", "end", "class"), rows)


def _write_site(path: Path, passages: Passages) -> None:
    lines = ['time_zone = "UTC"']
    for code, name in enumerate(passages.camera_names):
        # The town lies where the equator meets the prime meridian.
        longitude, latitude = passages.positions[code] / _METRES_A_DEGREE
        lines += ["", f"[cameras.{name}]", f'videos = "videos/{name}"']
        lines += [f"position = [{latitude:.6f}, {longitude:.6f}]"]
        lines += [f'role = "{passages.roles[code]}"'] if code in passages.roles else []
    path.write_text("\n".join(lines) + "\n")
