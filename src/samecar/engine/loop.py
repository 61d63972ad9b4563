"""The one training loop."""

import math
import zlib
from collections.abc import Callable, Iterable
from time import perf_counter

import numpy as np
import torch

from samecar.engine.checkpoints import Checkpoint
from samecar.engine.devices import Devices
from samecar.engine.learner import Figures, Learner, Losses
from samecar.engine.pace import Pace
from samecar.errors import TrainingError
from samecar.progress import say, with_progress

# Reading a loss makes the processor wait for the GPU, and then the GPU for the processor.
_STEPS_BETWEEN_CHECKS = 25


def train(
    learner: Learner,
    pace: Pace,
    *,
    stage: str,
    devices: Devices,
    checkpoint: Checkpoint,
    seed: int,
    observe: Callable[[], Figures] = dict,
) -> list[Figures]:
    """Train from the checkpoint, if there is one, and return the figures of each round.

    `observe` adds figures after each round. Nothing reads them, and its time is not counted.
    """
    devices.hardware.prepare(learner)
    history = checkpoint.restore(learner, pace)
    if history and not pace.finished:
        say(f"{stage}: going on after round {len(history)}.")
    first = len(history)

    while not pace.finished:
        # Each round has its own seed, so no random state needs saving.
        random = np.random.default_rng([seed, zlib.crc32(stage.encode()), pace.rounds_done])
        torch.manual_seed(int(random.integers(2**63)))
        clock = _stopwatch(devices)
        figures = learner.start_round(pace.progress, random)
        steps = pace.steps_of_round(clock)
        if len(history) == first:
            steps = pace.with_estimate(stage, steps, refresh=clock())
        shown = with_progress(steps, f"{stage}, round {len(history) + 1}", pace.steps)
        figures |= take_steps(learner, shown, devices, random)
        if pace.finished:
            learner.finish()
        figures["seconds"] = clock()
        pace.spent += figures["seconds"]
        history.append(figures | observe())
        if devices.is_first:
            checkpoint.save(learner, pace, history)
        listed = ", ".join(f"{name} {value:.4g}" for name, value in history[-1].items())
        say(f"{stage}, round {len(history)} ({min(pace.progress, 1):.0%}): {listed}")
    return history


def _stopwatch(devices: Devices) -> Callable[[], float]:
    began = perf_counter()
    return lambda: devices.agree(perf_counter() - began)


def take_steps(
    learner: Learner, steps: Iterable[float], devices: Devices, random: np.random.Generator
) -> Figures:
    """Take a step at each progress, and return the mean losses."""
    groups = [group for optimiser in learner.optimisers for group in optimiser.param_groups]
    losses: list[Losses] = []
    for progress in steps:
        for group in groups:
            group["lr"] = group.setdefault("initial_lr", group["lr"]) * learner.rate(progress)
        learner.zero_grad()
        losses.append(learner.step(random))
        if len(losses) % _STEPS_BETWEEN_CHECKS == 0:
            _finite_means(losses[-1:])
        devices.average_gradients(weight for group in groups for weight in group["params"])
        for optimiser in learner.optimisers:
            optimiser.step()
        learner.after_step()
    return _finite_means(losses) | {"steps": len(losses)}


def _finite_means(losses: list[Losses]) -> Figures:
    means = {name: torch.stack([step[name] for step in losses]).mean().item() for name in losses[0]}
    if not all(map(math.isfinite, means.values())):
        raise TrainingError(
            "Training diverged: a loss is no longer finite. Nothing of this round was saved. "
            "Try a lower learning rate."
        )
    return means
