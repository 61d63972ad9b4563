"""How long each command takes on a small input, from starting Python to the answer.

The baseline is the shortest script that embeds the same crops: it builds the model's backbone with
timm, with no weights to read, and runs it on each crop and its mirror image. `import torch` alone
is the floor of any command that runs a network. The crops are of the rendered town.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import samecar
from samecar.networks.architecture import TIMM_PREFIX, Architecture
from samecar.synthetic import render_town

BASELINE = """
import pathlib, sys, numpy, timm, torch
from PIL import Image
name, size, folder = sys.argv[1:]
network = timm.create_model(name, num_classes=0).eval()
images = [Image.open(file).resize((int(size),) * 2) for file in pathlib.Path(folder).iterdir()]
batch = torch.from_numpy(numpy.stack(images)).permute(0, 3, 1, 2) / 255
with torch.inference_mode():
    network(batch) + network(batch.flip(3))
"""


def jobs(model: Path, design: Architecture, town: Path) -> dict[str, list[object]]:
    """Name the arguments of each Python process. They run in order, in an empty folder."""
    images, gallery = town.with_name("images"), ["--gallery", "gallery"]
    backbone = design.backbone.removeprefix(TIMM_PREFIX)
    commands = [
        ["--help"],
        ["inspect", town],
        ["embed", model, town, "--out", "vectors.npz"],
        ["evaluate", model, town],
        ["index", model, town, *gallery],
        ["search", min(images.iterdir()), *gallery],
        ["link", *gallery, "--out", "links.csv"],
        ["remove", *gallery, "--older-than", "0d"],
        ["viewpoints", town, "--out", "views.csv"],
        ["export", model, "--out", "model.onnx"],
    ]
    return {
        "the baseline": ["-c", BASELINE, backbone, design.size, images],
        "import torch": ["-c", "import torch"],
        **{f"samecar {words[0]}": ["-m", "samecar", *words] for words in commands},
    }


def measure(arguments: list[object], folder: str) -> tuple[float, float]:
    """Return the wall time and CPU time of a Python process that finds no cached results."""
    command, fresh = [sys.executable, *map(str, arguments)], {"SAMECAR_CACHE": folder}
    wall, cpu = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = subprocess.run(command, cwd=folder, env=os.environ | fresh, capture_output=True)
    if done.returncode:
        sys.exit(done.stderr.decode())
    return time.perf_counter() - wall, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu


def main() -> None:
    """Print each command's least time, and its share of the baseline's."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="a run or model folder")
    parser.add_argument("--vehicles", type=int, default=8, help="each has six crops")
    parser.add_argument("--repeats", type=int, default=2, help="the first may compile kernels")
    parser.add_argument("--skip", nargs="+", default=[], metavar="COMMAND")
    options = parser.parse_args()

    times: dict[str, list[tuple[float, float]]] = {}
    with tempfile.TemporaryDirectory() as scratch:
        size = {"vehicles": options.vehicles, "images_per_vehicle": 6, "cameras": 3}
        town = render_town(Path(scratch), style="target", seed=0, **size)
        design = samecar.load(options.model).card.architecture
        for _ in range(options.repeats):
            folder = tempfile.mkdtemp(dir=scratch)
            for name, arguments in jobs(options.model.absolute(), design, town).items():
                if name.removeprefix("samecar ") not in options.skip:
                    times.setdefault(name, []).append(measure(arguments, folder))

    print(f"{6 * options.vehicles} crops")
    baseline = min(times["the baseline"])[0]
    for name, (wall, cpu) in ((name, min(each)) for name, each in times.items()):
        print(f"{name:20}{wall:6.2f} s ({cpu:5.2f} s of CPU) {wall / baseline:5.2f} x the baseline")


if __name__ == "__main__":
    main()
