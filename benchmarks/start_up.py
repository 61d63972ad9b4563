"""How long `samecar --help` and `samecar inspect` take, from starting Python to the answer.

The baseline is a Python process that only imports torch, which a typical peer does before it
can print anything. A second size of folder shows how `inspect` grows.
"""

import argparse
import io
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image


def write_crops(folder: Path, count: int) -> None:
    """Fill twenty cameras' folders with JPEGs the size of a vehicle crop."""
    noise = np.random.default_rng(0).integers(0, 256, (24, 32, 3), dtype=np.uint8)
    Image.fromarray(noise).resize((256, 192)).save(jpeg := io.BytesIO(), "JPEG", quality=90)
    for number in range(count):
        path = folder / f"c{number % 20:03}/{number}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(jpeg.getvalue())


def measure(arguments: list[str], repeats: int) -> tuple[float, float, bytes]:
    """Return the least wall time and CPU time of a Python process, and what it printed."""
    walls, cpus = [], []
    for _ in range(repeats):
        wall, cpu = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        result = subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
        walls.append(time.perf_counter() - wall)
        cpus.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu)
    return min(walls), min(cpus), result.stdout


def main() -> None:
    """Print each time, and its share of the baseline's."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, nargs="+", default=[1_000, 10_000])
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--baseline", default="torch", help="the module that the baseline imports")
    options = parser.parse_args()

    rows = {
        f"import {options.baseline}": measure(
            ["-c", f"import {options.baseline}"], options.repeats
        ),
        "samecar --help": measure(["-m", "samecar", "--help"], options.repeats),
    }
    for count in options.images:
        with tempfile.TemporaryDirectory() as folder:
            write_crops(Path(folder), count)
            row = measure(["-m", "samecar", "inspect", folder, "--json"], options.repeats)
        assert json.loads(row[2])["images"] == count
        rows[f"samecar inspect, {count:,} images"] = row

    baseline = next(iter(rows.values()))[0]
    for name, (wall, cpu, _) in rows.items():
        print(f"{name:36}{wall:6.2f} s ({cpu:.2f} s of CPU) {wall / baseline:6.2f} x the baseline")


if __name__ == "__main__":
    main()
