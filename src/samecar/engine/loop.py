"""The one training loop."""

import math
import zlib
from collections.abc import Callable, Iterable

import numpy as np
import torch

from samecar.engine.budget import Budget, stopwatch
from samecar.engine.devices import Devices
from samecar.engine.learner import Learner, Losses, Metrics
from samecar.engine.run import Run
from samecar.engine.state import StageState
from samecar.errors import TrainingError
from samecar.progress import say, with_progress

# Reading a loss makes the processor wait for the GPU, and then the GPU for the processor.
_STEPS_BETWEEN_CHECKS = 25


def run_stage(
    stage: str,
    learner: Learner,
    run: Run,
    *,
    seed: int,
    budget: Budget,
    share: float = 1.0,
    observe: Callable[[], Metrics] = dict,
) -> None:
    """Train one stage of a run from its checkpoint, in `share` of the time that is left.

    `observe` adds metrics after each round. Nothing reads them, and its time is not counted.
    """
    elapsed = stopwatch()
    state = StageState(learner.rounds, learner.steps, run.devices.broadcast(budget.share(share)))
    with run.lock(stage):
        _train_rounds(stage, learner, state, run, seed, observe)
    # What follows draws the same numbers, whether the stage was trained here or restored.
    torch.manual_seed(seed)
    # Charge for what an earlier process spent on this stage, and not for waiting or monitoring.
    budget.charge(state.spent - elapsed())


def _train_rounds(
    stage: str,
    learner: Learner,
    state: StageState,
    run: Run,
    seed: int,
    observe: Callable[[], Metrics],
) -> None:
    devices, checkpoint = run.devices, run.checkpoint(stage)
    devices.hardware.prepare(learner)
    history = checkpoint.restore(learner, state)
    if history and not state.finished:
        say(f"{stage}: going on after round {len(history)}.")
    first = len(history)

    while not state.finished:
        # Each round has its own seed, so no random state needs saving.
        random = np.random.default_rng([seed, zlib.crc32(stage.encode()), state.rounds_done])
        torch.manual_seed(int(random.integers(2**63)))
        clock = _stopwatch(devices)
        metrics = learner.start_round(state.progress, random)
        steps = state.steps_of_round(clock)
        if len(history) == first:
            steps = state.with_estimate(stage, steps, refresh=clock())
        shown = with_progress(steps, f"{stage}, round {len(history) + 1}", state.steps)
        metrics |= take_steps(learner, shown, devices, random)
        if state.finished:
            learner.finish()
        metrics["seconds"] = clock()
        state.spent += metrics["seconds"]
        history.append(metrics | observe())
        if devices.is_first:
            checkpoint.save(learner, state, history)
        listed = ", ".join(f"{name} {value:.4g}" for name, value in history[-1].items())
        say(f"{stage}, round {len(history)} ({min(state.progress, 1):.0%}): {listed}")


def _stopwatch(devices: Devices) -> Callable[[], float]:
    elapsed = stopwatch()
    return lambda: devices.broadcast(elapsed())


def take_steps(
    learner: Learner, steps: Iterable[float], devices: Devices, random: np.random.Generator
) -> Metrics:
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


def _finite_means(losses: list[Losses]) -> Metrics:
    means = {name: torch.stack([step[name] for step in losses]).mean().item() for name in losses[0]}
    if not all(map(math.isfinite, means.values())):
        raise TrainingError(
            "Training diverged: a loss is no longer finite. Nothing of this round was saved. "
            "Try a lower learning rate."
        )
    return means
