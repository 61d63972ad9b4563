"""Film real crops moved across a real background, with true boxes, for `tracking.py` to score.

Each camera shows one thing that real roads do: parked vehicles, a queue, a vehicle as large as a
bus that hides the others, nightfall, and vehicles too small to tell apart. No crop is used twice.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from PIL import Image

SIZE, RATE, SECONDS = (640, 360), 10, 80
RAMP = np.linspace(-1, 1, 64) ** 8
SOFT_EDGE = Image.fromarray((400 * (1 - RAMP - RAMP[:, None])).clip(0, 255).astype(np.uint8))


class Trip(NamedTuple):
    """A vehicle's width and lane in pixels, and where its left side is at some times."""

    width: int
    bottom: int
    seconds: tuple[float, ...]
    lefts: tuple[float, ...]


def stream(width: int, bottom: int, speed: float, gap: float, random: np.random.Generator) -> list:
    """Return vehicles that cross at `speed` pixels a second, about `gap` seconds apart."""
    ends = (-width, SIZE[0])[:: int(np.sign(speed))]
    crossing = (SIZE[0] + width) / abs(speed)
    starts = np.cumsum(random.uniform(0.6, 1.4, int(SECONDS / gap)) * gap)
    return [Trip(width, bottom, (t, t + crossing), ends) for t in starts[starts < SECONDS - 2]]


def scenes(random: np.random.Generator) -> dict[str, list[Trip]]:
    """Return each camera's trips."""

    def two_lanes() -> list[Trip]:
        return stream(75, 220, -130, 6, random) + stream(95, 330, 170, 6, random)

    parked = [Trip(80, 265, (0, SECONDS), (left, left)) for left in (90, 190, 430)]
    parks = Trip(80, 265, (5, 9, 60, 64), (640, 540, 540, 640))
    queue = [
        Trip(90, 300, tuple(red + np.array([0, 3, 24, 29]) + place), (-90, stop, stop, 640 + stop))
        for red in (1, 41)
        for place, stop in enumerate(range(520, 0, -88))
    ]
    buses = [Trip(260, 355, (t, t + 9), (-260, 640)) for t in range(3, SECONDS - 9, 14)]
    return {
        "parked": [*parked, parks, *stream(105, 310, 150, 5, random)],
        "queue": queue,
        "bus": [*buses, *stream(70, 270, -70, 5, random)],
        "night": two_lanes(),
        "small": stream(22, 200, -50, 4, random) + stream(26, 260, 60, 4, random),
    }


def film(folder: Path, name: str, trips: list[Trip], road: Image.Image, crops: Iterator) -> None:
    """Write one camera's video and its MOT file."""
    random, lines = np.random.default_rng(0), []
    sprites = [Image.open(next(crops)).resize((t.width, t.width * 3 // 4)) for t in trips]
    video, truth = folder / "videos" / name / "1.mp4", folder / "truth" / name / "1.txt"
    for path in (video, truth):
        path.parent.mkdir(parents=True, exist_ok=True)
    grain = random.normal(0, 2, (7, *SIZE[::-1], 1)).astype(np.float32)
    with av.open(video, "w") as container:
        output = container.add_stream("libx264", RATE, {"preset": "ultrafast", "g": "10"})
        output.width, output.height = SIZE
        for number in range(SECONDS * RATE):
            now, frame = number / RATE, road.copy()
            for row, trip in sorted(enumerate(trips), key=lambda each: each[1].bottom):
                left = round(np.interp(now, trip.seconds, trip.lefts))
                width, height = sprites[row].size
                top = trip.bottom - height
                frame.paste(sprites[row], (left, top), SOFT_EDGE.resize((width, height)))
                if -0.7 * width <= left <= SIZE[0] - 0.3 * width:
                    lines.append(f"{number + 1},{row + 1},{left},{top},{width},{height}\n")
            light = np.interp(now, (30, 40), (1, 0.15)) if name == "night" else 1
            pixels = (np.float32(light) * np.asarray(frame) + grain[number % 7]).clip(0, 255)
            container.mux(output.encode(av.VideoFrame.from_ndarray(pixels.astype(np.uint8))))
        container.mux(output.encode())
    truth.write_text("".join(lines))


def main() -> None:
    """Film the scenes."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("crops", type=Path, help="a folder of JPEG crops of vehicles")
    parser.add_argument("road", type=Path, help="a picture of an empty road")
    parser.add_argument("out", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    random = np.random.default_rng(options.seed)
    crops = iter(random.permutation(np.array(sorted(options.crops.rglob("*.jpg")))))
    road = Image.open(options.road).convert("RGB").resize(SIZE)
    for name, trips in scenes(random).items():
        film(options.out, name, trips, road, crops)


if __name__ == "__main__":
    main()
