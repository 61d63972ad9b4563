"""Whether the label-free score ranks models as true mAP does, over good, weak and broken runs.

    python -m benchmarks.verdict UNLABELLED LABELLED [--set KEY=VALUE]...

Each round of each run is a checkpoint. All are scored on one hold-out set, which none of them saw.
"""

import argparse
import copy
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.stats import spearmanr

from samecar.engine.devices import Devices
from samecar.engine.run import Request, Run
from samecar.methods.auto import Auto
from samecar.methods.job import Job
from samecar.methods.method import Method
from samecar.progress import console
from samecar.settings import from_user, resolve
from samecar.workflows.configuration import configure
from samecar.workflows.datasets import Decoder, training_crops
from samecar.workflows.evaluate import read_test_set
from samecar.workflows.monitor import Monitor
from samecar.workflows.pipeline import choose_hold_out, with_head


class Scrambled(Auto):
    """Learns clusters whose images were dealt out at random."""

    def cluster(self, embeddings, progress):
        return np.random.default_rng(0).permutation(super().cluster(embeddings, progress))


class Stubborn(Method):
    """Takes each camera's images of one outline for a vehicle, and tightens those clusters."""

    def cluster(self, embeddings, progress):
        pairs = np.column_stack([self.metadata.cameras, self.metadata.outlines])
        return np.unique(pairs, axis=0, return_inverse=True)[1]


PLAIN = {"network.projection": None}
RUNS = {
    "auto": (Auto, {"training.steps": 80}),
    "auto, hardly moving": (Auto, {"training.rate": 1e-5}),
    "auto, far too fast": (Auto, {"training.rate": 0.05}),
    "auto, scrambled": (Scrambled, {}),
    "plain": (Method, PLAIN),
    "plain, uncentred": (Method, PLAIN | {"centring": False, "clustering.camera_penalty": 0}),
    "plain, far too fast": (Method, PLAIN | {"training.rate": 0.03}),
    "stubborn": (Stubborn, PLAIN),
}
SHORT = {"training": {"rounds": 3, "steps": 40}}
CLEAR_GAIN = 5


def checkpoints(crops, test, chosen, folder):
    """Yield the name, validation and true mAP of the start, and then of each round of each run."""
    devices, decoder = Devices(), Decoder(folder)
    base, start = configure(Auto, Auto.presets["fast"], chosen)
    target = decoder.images(crops, base.network.size)
    monitor = Monitor(test, decoder.images(test.crops, base.network.size), devices)
    before = devices.embed(start.network, target)
    hold_out = choose_hold_out(Job(base, Run(folder, None, devices), start.network, target), before)
    yield "start", hold_out.compare(before, before), monitor.scores(start.network).mAP

    for name, (method, changes) in RUNS.items():
        settings, found = resolve(type(base), base.model_dump(), changes), []

        def validate(network, found=found):
            validation = hold_out.compare(before, devices.embed(network, target))
            found.append((validation, monitor.scores(network).mAP))
            return {}

        with Run.open(folder / name, Request(command="adapt", settings={}), devices) as run:
            network = copy.deepcopy(with_head(start, settings).network)
            method.adapt(Job(settings, run, network, target.take(~hold_out.mask), monitor=validate))
        yield from ((f"{name}, round {number}", *each) for number, each in enumerate(found, 1))


def main():
    """Print each checkpoint, and then how the two scores agree."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("unlabelled")
    parser.add_argument("labelled")
    parser.add_argument("--set", action="append", default=[])
    given = parser.parse_args()
    settings = SHORT | from_user(None, given.set)
    crops, test = (
        training_crops(given.unlabelled, None, labelled=False),
        read_test_set(given.labelled),
    )
    console.quiet = True
    with TemporaryDirectory() as folder:
        rows = list(checkpoints(crops, test, settings, Path(folder)))
    for name, validation, true in rows:
        print(f"{name:32} score {validation.after:5.1f}  mAP {true:5.1f}  {validation.verdict}")
    _, validations, truths = zip(*rows, strict=True)
    called = np.array([validation.verdict == "better" for validation in validations])[1:]
    gains = np.array(truths[1:]) - truths[0]
    print(
        f"Spearman {spearmanr([v.after for v in validations], truths).statistic:.2f} of {len(rows)}"
    )
    for kind, among in (
        (f"{CLEAR_GAIN} mAP better", gains >= CLEAR_GAIN),
        ("better", gains > 0),
        ("worse", gains <= 0),
    ):
        print(f"Of {among.sum()} {kind} than the start, {called[among].sum()} were called better")


if __name__ == "__main__":
    main()
