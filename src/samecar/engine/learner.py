"""What the training loop asks of whatever it trains."""

from abc import ABC, abstractmethod

import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.optim import Optimizer

Metrics = dict[str, float]
Losses = dict[str, Tensor]


class Learner(nn.Module, ABC):
    """Says how labels are refreshed and batches drawn, and makes gradients for its optimisers.

    Its modules, buffers and optimisers are saved after each round. Anything else that it keeps
    must be made again by `start_round`, and all its randomness must come from `random`: then a
    resumed run is the same as an unbroken one. `progress` goes from 0 to 1 over the stage.
    """

    optimisers: list[Optimizer]
    rounds: int
    steps: int
    """In each round. Under a time budget, both counts are only a guide."""

    def start_round(self, progress: float, random: Generator) -> Metrics:
        """Refresh the labels, and return any metrics for the log."""
        return {}

    @abstractmethod
    def step(self, random: Generator) -> Losses:
        """Draw a batch, call `backward`, and return the losses. The loop steps the optimisers."""

    def after_step(self) -> None:
        """React to the new weights."""

    def finish(self) -> None:
        """Do what follows the last step of the last round."""

    def rate(self, progress: float) -> float:
        """Return the factor on each optimiser's first learning rate."""
        return 1.0


def total(losses: Losses) -> Tensor:
    """Sum the terms of a loss."""
    return torch.stack(list(losses.values())).sum()


def descend(losses: Losses) -> Losses:
    """Take the gradient of the losses' sum, and return them for the log."""
    total(losses).backward()
    return {name: loss.detach() for name, loss in losses.items()}
