"""The part detector's training step and losses."""

import torch
from numpy.random import Generator
from pydantic import Field
from torch import Tensor
from torch.nn import functional as F

from samecar.engine.devices import Devices
from samecar.engine.learner import Learner, Losses, descend
from samecar.engine.schedules import one_cycle
from samecar.settings import Section
from samecar.viewpoint.batches import PartDataset, sample_batch
from samecar.viewpoint.network import GRID, PartNetwork, Predictions, bin_yaws, cell_centres
from samecar.viewpoint.parts import KIND_OF_PART, KINDS

# The standard deviations of the soft targets, in cells and in degrees.
_HEATMAP_SIGMA, _YAW_SIGMA = 0.55, 6.0
_HEAD_LR_FACTOR = 4


class DetectorSettings(Section):
    """The defaults tune the shipped detector on a few hundred images."""

    rounds: int = Field(4, ge=1)
    steps: int = Field(100, ge=1)
    batch: int = Field(32, ge=2)
    rate: float = Field(0.0002, gt=0)
    seed: int = Field(0, ge=0)
    minutes: float | None = Field(None, gt=0)


class DetectorLearner(Learner):
    """Trains all but the stem and first stage, whose ImageNet filters suit any camera."""

    def __init__(
        self,
        network: PartNetwork,
        sets: list[PartDataset],
        plan: DetectorSettings,
        devices: Devices,
    ) -> None:
        super().__init__()
        self.network, self.sets, self.plan, self.devices = network, sets, plan, devices
        self.rounds, self.steps = plan.rounds, plan.steps
        devices.hardware.prepare(self).train()
        for name in ("conv1", "bn1", "layer1"):
            network.backbone.get_submodule(name).eval().requires_grad_(False)
        trainable = {name: each for name, each in network.named_parameters() if each.requires_grad}
        body = [each for name, each in trainable.items() if name.startswith("backbone.")]
        heads = [each for name, each in trainable.items() if not name.startswith("backbone.")]
        self.optimisers = [torch.optim.AdamW(body, plan.rate, weight_decay=0.05, fused=True)]
        self.optimisers[0].add_param_group({"params": heads, "lr": _HEAD_LR_FACTOR * plan.rate})

    def rate(self, progress: float) -> float:
        return one_cycle(progress)

    def step(self, random: Generator) -> Losses:
        batch = sample_batch(self.sets, self.plan.batch, self.devices.hardware, random)
        maps = Predictions.unpack(self.devices.forward(self.network, batch.images))
        return descend(part_losses(maps, batch.boxes) | {"yaw_loss": yaw_loss(maps, batch.yaws)})


def part_losses(maps: Predictions, boxes: Tensor) -> dict[str, Tensor]:
    """Return the losses of the heatmaps, the box regression and the counts."""
    visible = boxes[..., 0].isfinite().float()
    low, high = (GRID * boxes.nan_to_num())[..., None, None].chunk(2, dim=2)
    offsets = (low + high) / 2 - cell_centres(boxes)
    sizes = (high - low).clamp(min=0.1).log().expand_as(offsets)
    targets = (-offsets.square().sum(2) / (2 * _HEATMAP_SIGMA**2)).flatten(2).softmax(2)
    weights = targets * visible[..., None] / visible.sum().clamp(min=1)

    log_loss = -maps.heatmaps.flatten(2).log_softmax(2)[:, KIND_OF_PART]
    errors = (maps.boxes[:, KIND_OF_PART] - torch.cat([offsets, sizes], 2)).abs().sum(2)
    counts = visible @ torch.eye(len(KINDS), device=visible.device)[KIND_OF_PART]
    return {
        "heatmap_loss": (weights * log_loss).sum(),
        "box_loss": (weights * errors.flatten(2)).sum() / 2,
        "count_loss": F.cross_entropy(maps.counts.mT, counts.long()),
    }


def yaw_loss(maps: Predictions, yaws: Tensor) -> Tensor:
    """Cross-entropy against a von Mises distribution, wider where the label is uncertain."""
    angle, spread = yaws[:, :1].deg2rad(), yaws[:, 1:].clamp(min=_YAW_SIGMA).deg2rad()
    return F.cross_entropy(maps.yaws, ((bin_yaws(yaws) - angle).cos() / spread**2).softmax(1))
