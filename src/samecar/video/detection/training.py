"""Distillation: the student learns the teacher's boxes on the user's own frames.

This is not the loop in `engine`, which makes torchrun's processes share every step. Here each
process has videos of its own, and learns alone when they call for it.
"""

import copy
import threading
from collections.abc import Sequence
from itertools import cycle

import numpy as np
import torch

from samecar.engine.schedules import one_cycle
from samecar.networks.hardware import Hardware
from samecar.progress import with_progress
from samecar.tensors import send
from samecar.video.detection.batches import Batches, Picture
from samecar.video.detection.layout import FROZEN, LAYERS
from samecar.video.detection.losses import detection_loss
from samecar.video.detection.network import StudentNetwork

_BACKBONE_LR, _HEAD_LR = 7e-4, 4e-3
_FREEZE_STATISTICS = 0.4
"""When BatchNorm is fixed. One bus sways a small batch's statistics, but not those of inference."""
_BATCHES = ((8, 160), (3, 256), (12, 128))
"""Windows and their side. Small ones give variety, and large ones hold a whole bus."""


def train(
    start: StudentNetwork | None,
    pictures: Sequence[Picture],
    steps: int,
    hardware: Hardware,
    seed: int = 0,
) -> StudentNetwork:
    """Return a network trained from a copy of `start`, or from ImageNet's weights."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        network = copy.deepcopy(start) if start else StudentNetwork(pretrained=True)
    network.to(hardware.device).to(memory_format=torch.channels_last).train()
    if not hardware.bf16:  # With bf16, PyTorch trains layers this small faster than the kernels.
        hardware.prepare(network)
    for layer in FROZEN:
        network.layers[layer.name].eval().requires_grad_(False)

    optimiser = _optimiser(network)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: one_cycle(step / steps))
    batches, shapes = Batches(pictures, np.random.default_rng(seed)), cycle(_BATCHES)
    in_background = threading.current_thread() is not threading.main_thread()
    numbers = range(steps)
    for step in numbers if in_background else with_progress(numbers, "Training the student"):
        if step == round(_FREEZE_STATISTICS * steps):
            network.eval()
        if not threading.main_thread().is_alive():
            raise SystemExit  # Python would otherwise wait for the last step before it exits.
        pixels, targets = batches.draw(*next(shapes))
        with hardware.autocast():
            maps = network(hardware.images(pixels))
        optimiser.zero_grad()
        detection_loss(maps, send(targets, hardware.device)).backward()
        optimiser.step()
        schedule.step()
    optimiser.zero_grad()
    return network.eval()


def _optimiser(network: StudentNetwork) -> torch.optim.Optimizer:
    parts = [(network.layers[layer.name], bool(layer.imagenet)) for layer in LAYERS[len(FROZEN) :]]
    groups = [
        {"params": part.parameters(), "lr": _BACKBONE_LR if is_pretrained else _HEAD_LR}
        for part, is_pretrained in (*parts, (network.output, False))
    ]
    return torch.optim.AdamW(groups, betas=(0.9, 0.99), weight_decay=0.05, fused=True)
