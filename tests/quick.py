"""Settings that take every method through all of its stages in seconds."""

import json
import os
import sys

import numpy as np
import pytest
from safetensors.numpy import load_file

PLAN = {"rounds": 2, "steps": 2, "vehicles": 4, "views": 2}
QUICK = {
    "preset": "cpu",
    "network": {"backbone": "timm/resnet18.tv_in1k", "size": 48, "stages": {1: 1, 2: 1}},
    "training": PLAN,
    "pretraining": PLAN,
}
STYLE = {
    "style": {"width": 4, "blocks": 1, "load": 48, "patch": 32, "batch": 2, "rounds": 2, "steps": 3}
}


both_precisions = pytest.mark.parametrize("precision", ["fp32", "bf16"])
"""For SAMECAR_PRECISION. A CPU that lacks bf16 emulates it."""


def quick(method="auto"):
    return QUICK | {"method": method} | (STYLE if method == "cross-style" else {})


def as_options(settings):
    from samecar.settings import flatten

    return [f"--set={name}={json.dumps(value)}" for name, value in flatten(settings).items()]


def command(*arguments):
    return [sys.executable, "-m", "samecar", *map(str, arguments)]


def one_thread():
    """An environment for several processes at once."""
    return os.environ | {"OMP_NUM_THREADS": "1", "NUMBA_NUM_THREADS": "1"}


def weights_of(run):
    tensors = load_file(run / "model/weights.safetensors")
    return np.concatenate([tensors[name].ravel() for name in sorted(tensors)])


def rounds_of(run):
    return [json.loads(line) for line in (run / "rounds.jsonl").read_text().splitlines()]
