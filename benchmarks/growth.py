"""Time and memory of `inspect`, `embed` and a round of `adapt`, at one size and ten times it.

python -m benchmarks.growth [--images 1500]

The network is tiny, so that whatever else grows is plain to see.
"""

import argparse
import os
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from tests.miniatures import make_shots
from tests.quick import as_options, command

SETTINGS = {"network.size": 32, "training": {"rounds": 1, "steps": 2}}


def cost(*arguments: object) -> str:
    """Run a command, and describe its time and peak memory."""
    began = perf_counter()
    process = subprocess.Popen(
        command(*arguments), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"samecar {arguments[0]} failed")
    return f"{arguments[0]} {perf_counter() - began:.1f} s, {usage.ru_maxrss / 1e6:.2f} GB"


def main() -> None:
    """Print a line a size."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=1500)
    usual = parser.parse_args().images
    for images in (usual, 10 * usual):
        with TemporaryDirectory() as name:
            crops, run = Path(name, "crops"), Path(name, "run")
            for number, shot in enumerate(make_shots(images // 15, (1, 2, 3), each=5)):
                (camera := crops / f"c{shot.camera:03}").mkdir(parents=True, exist_ok=True)
                shot.image.save(camera / f"{number}.jpg")
            costs = (
                cost("inspect", crops),
                cost("adapt", crops, "--out", run, *as_options(SETTINGS)),
                cost("embed", run, crops, "--out", run / "embeddings.npz"),
            )
            print(f"{images:,} images: {'; '.join(costs)}", flush=True)


if __name__ == "__main__":
    main()
