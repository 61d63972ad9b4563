"""The time of `samecar crops` beside that of decoding its video alone.

The baseline decodes every frame with PyAV, on all cores as we do, and neither converts nor looks
at any. The video is a made-up street in H.264, with grain, and traffic until its last frame.
"""

import argparse
import os
import pkgutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import av
import numpy as np
from PIL import Image

from samecar.workflows.crops import crop_video

RATE = 25
SECONDS_IN_VIEW = 6


def film(video: Path, tracks: Path, seconds: int, height: int, vehicles_a_minute: int) -> None:
    """Write a video of textured boxes that cross the picture, and their tracks."""
    rng = np.random.default_rng(0)
    width, box_width, box_height = height * 16 // 9, height // 4, height // 6

    def texture(across: int, down: int) -> np.ndarray:
        coarse = rng.integers(30, 220, (down // 8, across // 8), dtype=np.uint8)
        return np.asarray(Image.fromarray(coarse).resize((across, down)))

    street = texture(width, height)
    grainy = [street + rng.integers(0, 6, street.shape, dtype=np.uint8) for _ in range(7)]
    arrivals = np.arange(0, seconds * RATE, 60 * RATE / vehicles_a_minute)
    paints = [texture(box_width, box_height) for _ in arrivals]
    lines = []
    with av.open(str(video), "w") as container:
        stream = container.add_stream("libx264", RATE, {"preset": "veryfast"})
        stream.width, stream.height = width, height
        stream.bit_rate = round(4e6 * (height / 1080) ** 2)
        planes = np.full((height * 3 // 2, width), 128, dtype=np.uint8)
        for frame in range(seconds * RATE):
            planes[:height] = grainy[frame % len(grainy)]
            progress = (frame - arrivals) / (SECONDS_IN_VIEW * RATE)
            for track in np.flatnonzero((progress >= 0) & (progress < 1)):
                left = int(progress[track] * (width - box_width))
                top = (1 + track % 4) * (box_height + 4)
                planes[top : top + box_height, left : left + box_width] = paints[track]
                lines.append(f"{frame + 1},{track + 1},{left},{top},{box_width},{box_height},1\n")
            container.mux(stream.encode(av.VideoFrame.from_ndarray(planes, "yuv420p")))
        container.mux(stream.encode())
    tracks.write_text("".join(lines))


def decode_alone(video: Path) -> None:
    """The baseline."""
    with av.open(str(video)) as container:
        container.streams.video[0].thread_type = "AUTO"
        for _ in container.decode(video=0):
            pass


def timed(job: Callable[[], object]) -> tuple[float, float]:
    """Return wall time, and CPU time with that of child processes."""
    wall, cpu = time.perf_counter(), sum(os.times()[:4])
    job()
    return time.perf_counter() - wall, sum(os.times()[:4]) - cpu


def main() -> None:
    """Print the ratios for the library call and for the whole command."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=120)
    parser.add_argument("--height", type=int, default=1080, choices=[360, 720, 1080, 2160])
    parser.add_argument("--vehicles-a-minute", type=int, default=60)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--outside", help="also time module:function(video, tracks, out)")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        video, tracks = Path(folder, "street.mp4"), Path(folder, "street.txt")
        film(video, tracks, options.seconds, options.height, options.vehicles_a_minute)
        command = [sys.executable, "-m", "samecar", "crops", video, "--tracks", tracks]
        jobs = {
            "decoding alone": lambda out: decode_alone(video),
            "crop_video": partial(crop_video, video, tracks, camera="street"),
            "samecar crops, with start-up": lambda out: subprocess.run(
                [*command, "--camera", "street", "--out", out], check=True, capture_output=True
            ),
        }
        if options.outside:
            jobs[options.outside] = partial(pkgutil.resolve_name(options.outside), video, tracks)
        times = [
            [timed(partial(job, Path(tempfile.mkdtemp(dir=folder)))) for job in jobs.values()]
            for _ in range(options.repeats)
        ]
    best = np.min(times, axis=0)
    for name, (wall, cpu), ratios in zip(jobs, best, best / best[0], strict=True):
        print(f"{name:30}{wall:6.2f} s {ratios[0]:5.2f} x   CPU {cpu:6.2f} s {ratios[1]:5.2f} x")


if __name__ == "__main__":
    main()
