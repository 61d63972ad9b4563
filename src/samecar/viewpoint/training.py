"""How the detector learns."""

import torch
from numpy.random import Generator
from pydantic import Field
from torch import Tensor
from torch.nn import functional as F

from samecar.engine.devices import Devices
from samecar.engine.learner import Learner, Losses, descend
from samecar.engine.schedules import one_cycle
from samecar.settings import Section
from samecar.viewpoint.lessons import Examples, draw_lesson
from samecar.viewpoint.network import GRID, Maps, PartNetwork, bin_yaws, cell_centres
from samecar.viewpoint.parts import KIND_OF_PART, KINDS

# The widths of the soft targets, in cells and in degrees.
_PLACE_SPREAD, _YAW_SPREAD = 0.55, 6.0
_HEAD_RATE = 4


class DetectorSettings(Section):
    """The defaults tune the shipped detector on a few hundred images."""

    rounds: int = Field(4, ge=1)
    steps: int = Field(100, ge=1)
    batch: int = Field(32, ge=2)
    rate: float = Field(0.0002, gt=0)
    seed: int = Field(0, ge=0)
    minutes: float | None = Field(None, gt=0)


class DetectorTraining(Learner):
    """Trains all but the stem and first stage, whose ImageNet filters suit any camera."""

    def __init__(
        self, network: PartNetwork, sets: list[Examples], plan: DetectorSettings, devices: Devices
    ) -> None:
        super().__init__()
        self.network, self.sets, self.plan, self.devices = network, sets, plan, devices
        devices.hardware.prepare(self).train()
        for name in ("conv1", "bn1", "layer1"):
            network.backbone.get_submodule(name).eval().requires_grad_(False)
        learnt = {name: each for name, each in network.named_parameters() if each.requires_grad}
        body = [each for name, each in learnt.items() if name.startswith("backbone.")]
        heads = [each for name, each in learnt.items() if not name.startswith("backbone.")]
        self.optimisers = [torch.optim.AdamW(body, plan.rate, weight_decay=0.05, fused=True)]
        self.optimisers[0].add_param_group({"params": heads, "lr": _HEAD_RATE * plan.rate})

    def rate(self, progress: float) -> float:
        return one_cycle(progress)

    def step(self, random: Generator) -> Losses:
        lesson = draw_lesson(self.sets, self.plan.batch, self.devices.hardware, random)
        maps = Maps.unpack(self.devices.forward(self.network, lesson.images))
        return descend(part_losses(maps, lesson.boxes) | {"yaw_loss": yaw_loss(maps, lesson.yaws)})


def part_losses(maps: Maps, boxes: Tensor) -> dict[str, Tensor]:
    """Score where the parts are, their boxes, and how many of each kind show."""
    shows = boxes[..., 0].isfinite().float()
    low, high = (GRID * boxes.nan_to_num())[..., None, None].chunk(2, dim=2)
    offsets = (low + high) / 2 - cell_centres(boxes)
    sizes = (high - low).clamp(min=0.1).log().expand_as(offsets)
    nearness = (-offsets.square().sum(2) / (2 * _PLACE_SPREAD**2)).flatten(2).softmax(2)
    weights = nearness * shows[..., None] / shows.sum().clamp(min=1)

    surprise = -maps.places.flatten(2).log_softmax(2)[:, KIND_OF_PART]
    errors = (maps.boxes[:, KIND_OF_PART] - torch.cat([offsets, sizes], 2)).abs().sum(2)
    counts = shows @ torch.eye(len(KINDS), device=shows.device)[KIND_OF_PART]
    return {
        "place_loss": (weights * surprise).sum(),
        "box_loss": (weights * errors.flatten(2)).sum() / 2,
        "count_loss": F.cross_entropy(maps.counts.mT, counts.long()),
    }


def yaw_loss(maps: Maps, yaws: Tensor) -> Tensor:
    """Cross-entropy with a bell round the true yaw, which is wider where the label is rough."""
    turn, spread = yaws[:, :1].deg2rad(), yaws[:, 1:].clamp(min=_YAW_SPREAD).deg2rad()
    return F.cross_entropy(maps.yaws, ((bin_yaws(yaws) - turn).cos() / spread**2).softmax(1))
