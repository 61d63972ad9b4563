"""The time of one training step of each method, and of each kind of meta step.

python -m benchmarks.steps CROPS
"""

import argparse
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from timeit import repeat

import numpy as np

import samecar
from samecar.data.decoding import decode
from samecar.data.subset import Subset
from samecar.engine.devices import Devices
from samecar.engine.learner import Learner
from samecar.engine.loop import take_steps
from samecar.engine.run import Request, Run
from samecar.methods import find
from samecar.methods.cross_style import CrossStyleSettings, translator
from samecar.methods.job import Job
from samecar.model import Model
from samecar.settings import resolve

RANDOM = np.random.default_rng(0)


def step_seconds(learner: Learner, devices: Devices) -> float:
    """Return the median time of the loop's step, after one to warm up."""
    devices.hardware.prepare(learner)
    learner.start_round(0, RANDOM)
    return median(
        repeat(lambda: take_steps(learner, [0.5], devices, RANDOM), number=1, repeat=6)[1:]
    )


def method(name: str, images: Subset, run: Run, changes: dict) -> Learner:
    """Set a method up with its `cpu` preset."""
    kind = find(name)
    settings = resolve(kind.settings_class, kind.presets["cpu"], changes)
    job = Job(settings, run, Model.create(settings.network).network, images)
    return kind(job, images, settings.training)


def measure(images: Subset, run: Run) -> None:
    """Print each time."""
    devices = run.devices
    print(f"auto: {step_seconds(method('auto', images, run, {}), devices):.3f} s")
    gan = translator(images, images, CrossStyleSettings(), devices)
    print(f"CycleGAN: {step_seconds(gan, devices):.3f} s")
    for meta in ("off", "first-order", "second-order"):
        taken = step_seconds(method("dual-view", images, run, {"meta": meta}), devices)
        print(f"dual-view, meta={meta}: {taken:.3f} s")


def main() -> None:
    """Take a few hundred of the crops."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("crops", type=Path)
    crops = samecar.read(parser.parse_args().crops).without_labels()
    crops = crops.take(RANDOM.permutation(len(crops))[:384])
    request = Request(command="benchmark", settings={})
    with TemporaryDirectory() as folder, Run.open(Path(folder), request, Devices()) as run:
        print(f"bf16: {run.devices.hardware.bf16}")
        measure(Subset.whole(decode(crops, 128, run.cache)), run)


if __name__ == "__main__":
    main()
