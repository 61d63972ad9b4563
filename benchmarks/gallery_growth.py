"""`samecar index` beside `samecar embed`, and `index` and `link` at ten times the size.

Each is the whole command, with its start-up. For growth, `index` gets altered copies of DATA and a
very small network, so that the gallery's own work shows. `link` gets simulated traffic on 100
cameras at a steady rate, and then the same gallery again, when it has nothing new to link.
"""

import argparse
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image
from stored import town

from samecar.data.read import read
from samecar.model import Model, load
from samecar.networks.architecture import Architecture

CAMERAS = 100
# A child's own account of its memory, since the system's would begin at its parent's.
MEASURED = """
import atexit, samecar.cli
atexit.register(lambda: print(open("/proc/self/status").read()))
samecar.cli.main()
"""


def cost(*arguments: object) -> np.ndarray:
    """Run a command, and return its seconds and its peak memory in GB. This needs Linux."""
    command, began = [sys.executable, "-c", MEASURED, *map(str, arguments)], time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    peak = int(re.search(r"VmHWM:\s*(\d+)", done.stdout)[1]) / 1e6
    return np.array([time.perf_counter() - began, peak])


def show(rows: dict[str, np.ndarray]) -> None:
    """Print each row beside the first."""
    for name, row in rows.items():
        times, memory = row / next(iter(rows.values()))
        print(
            f"{name:34}{row[0]:7.1f} s {times:5.2f} x {row[1]:6.2f} GB {memory:5.2f} x", flush=True
        )


def copies(files: list[Path], count: int, folder: Path) -> Path:
    """Write that many different images."""
    folder.mkdir()
    for first, file in enumerate(files[:count]):
        image = Image.open(file).convert("RGB")
        for turn, number in enumerate(range(first, count, len(files))):
            image.resize((96 + turn, 96), Image.Resampling.NEAREST).save(folder / f"{number}.jpg")
    return folder


def main() -> None:
    """Print time and memory."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("data")
    parser.add_argument("--crops", type=int, default=1000)
    parser.add_argument("--tracks", type=int, default=20_000)
    parser.add_argument("--keep", type=Path, help="a new folder in which to leave DATA's gallery")
    options = parser.parse_args()
    files, given = read(options.data).files, (options.model, options.data)

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        load(options.model).embed(files[:16])  # So that neither command compiles kernels.
        embed = cost("embed", *given, "--out", folder / "vectors.npz")
        index = cost("index", *given, "--gallery", options.keep or folder / "gallery")
        show({f"embed, {len(files):,} crops": embed, f"index, {len(files):,} crops": index})

        Model.create(Architecture(size=32, stages={2: 1.0})).save(tiny := folder / "tiny")
        rows = {}
        for count in (options.crops, 10 * options.crops):
            data, gallery = copies(files, count, folder / f"crops-{count}"), folder / f"g-{count}"
            rows[f"index, {count:,} crops"] = cost("index", tiny, data, "--gallery", gallery)
        show(rows)

        model, sizes = load(options.model), (options.tracks, 10 * options.tracks)
        towns = [town(folder / f"t-{count}", model, count, CAMERAS) for count in sizes]
        link = ["link", "--out", folder / "links.csv", "--gallery"]
        for name in ("link", "link again"):
            show({f"{name}, {len(each):,} tracks": cost(*link, each.folder) for each in towns})


if __name__ == "__main__":
    main()
