"""The time and peak memory of `samecar crops` on a long video, beside a short one.

Both repeat one clip, without encoding it again. The clip's folder names its camera. Unless --learnt
gives the small detector of an earlier survey, the first run includes training one. With --tracks,
that MOT file is repeated too and nothing is detected.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import av
import numpy as np

from samecar.video.files import Video
from samecar.workflows.crops import DETECTOR_FOLDER


def repeat(clip: Path, target: Path, times: int) -> None:
    """Write the clip's packets over and over."""
    with av.open(str(target), "w") as output:
        stream, offset = None, 0
        for _ in range(times):
            with av.open(str(clip)) as source:
                video = source.streams.video[0]
                stream = stream or output.add_stream_from_template(video)
                for packet in filter(lambda each: each.size, source.demux(video)):
                    packet.pts, packet.dts = packet.pts + offset, packet.dts + offset
                    packet.stream = stream
                    output.mux(packet)
                offset += video.duration


def repeat_tracks(tracks: Path, target: Path, times: int, frames: int) -> None:
    """Write the boxes of each repeat, with new frame numbers and ids."""
    rows = np.loadtxt(tracks, delimiter=",", usecols=range(6))
    step = np.array([frames, rows[:, 1].max(), 0, 0, 0, 0])
    np.savetxt(target, np.vstack([rows + n * step for n in range(times)]), "%.10g", ",")


def measure(*arguments: object) -> tuple[float, float, float]:
    """Run a command, and return its wall seconds, CPU seconds and peak megabytes."""
    began = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "samecar", *map(str, arguments)])
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("The command failed.")
    return time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    """Print a line for each length."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path, help="an MP4 file")
    parser.add_argument("--tracks", type=Path)
    parser.add_argument("--minutes", type=float, nargs="+", default=[6, 60])
    parser.add_argument("--learnt", type=Path, help="a survey's crops/.detector")
    options = parser.parse_args()
    clip = Video.open(options.clip)
    with tempfile.TemporaryDirectory() as folder:
        crops = Path(folder, "crops")
        if options.learnt:
            shutil.copytree(options.learnt, crops / DETECTOR_FOLDER)
        for run, minutes in enumerate(options.minutes):
            video, times = Path(folder, f"{run}.mp4"), max(1, round(60 * minutes / clip.duration))
            repeat(clip.path, video, times)
            command = ["crops", video, "--camera", clip.path.absolute().parent.name, "--out", crops]
            if options.tracks:
                repeat_tracks(options.tracks, video.with_suffix(".txt"), times, clip.frame_count)
                command += ["--tracks", video.with_suffix(".txt")]
            wall, cpu, megabytes = measure(*command)
            length = times * clip.duration / 60
            print(f"{length:5.1f} min: {wall:6.1f} s, CPU {cpu:6.1f} s, peak {megabytes:5.0f} MB")
            video.unlink()


if __name__ == "__main__":
    main()
