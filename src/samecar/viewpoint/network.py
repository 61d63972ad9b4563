"""A one-stage detector of the five parts, with a head for yaw.

A crop holds one vehicle, so the network predicts how many parts of each kind are visible, and a
heatmap of their centres. That needs no confidence threshold, which transfers badly to new cameras.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from samecar.networks.architecture import Architecture
from samecar.networks.backbone import IMAGENET_MEAN, IMAGENET_STD, build_backbone
from samecar.viewpoint.parts import KINDS

BACKBONE = "timm/resnet18.tv_in1k"
SIZE = 96
GRID = SIZE // 8
YAW_BINS = 36
MAX_PER_KIND = 2

_WIDTH, _SUMMARY = 64, 128


class Predictions(NamedTuple):
    """The network's outputs for N images. All but `boxes` are logits."""

    heatmaps: Tensor
    """N x kinds x GRID x GRID: where the centres of the parts are."""
    boxes: Tensor
    """N x kinds x 4 x GRID x GRID: each cell's offset to its part, and that part's log size."""
    counts: Tensor
    """N x kinds x 3: whether none, one or two show."""
    yaws: Tensor
    """N x YAW_BINS."""

    @classmethod
    def unpack(cls, rows: Tensor) -> "Predictions":
        kinds, counts = len(KINDS), MAX_PER_KIND + 1
        maps, count, yaws = rows.split([kinds * 5 * GRID**2, kinds * counts, YAW_BINS], 1)
        maps = maps.unflatten(1, (kinds, 5, GRID, GRID))
        return cls(maps[:, :, 0], maps[:, :, 1:], count.unflatten(1, (kinds, counts)), yaws)

    def mirrored(self) -> "Predictions":
        """Return the outputs that the horizontally flipped images should give."""
        signs = self.boxes.new_tensor([-1, 1, 1, 1])[:, None, None]
        yaws = self.yaws.flip(1).roll(1, 1)
        return Predictions(self.heatmaps.flip(-1), self.boxes.flip(-1) * signs, self.counts, yaws)


class PartNetwork(nn.Module):
    """The first three stages of a ResNet-18, a global descriptor, and a detection head."""

    def __init__(self, *, pretrained: bool = False) -> None:
        super().__init__()
        design = Architecture(backbone=BACKBONE, stages={2: 1, 3: 1}, last_stride=2)
        self.backbone, (fine, coarse) = build_backbone(design, pretrained=pretrained, weights=None)
        self.summarise = nn.Sequential(
            *_layer(coarse, _WIDTH, 1),
            nn.AvgPool2d(2),
            nn.Flatten(),
            nn.Linear(_WIDTH * (GRID // 4) ** 2, _SUMMARY),
            nn.ReLU(),
        )
        self.whole = nn.Linear(_SUMMARY, len(KINDS) * (MAX_PER_KIND + 1) + YAW_BINS)
        self.from_fine = nn.Conv2d(fine, _WIDTH, 1)
        self.from_coarse = nn.Conv2d(coarse, _WIDTH, 1)
        self.from_summary = nn.Linear(_SUMMARY, _WIDTH)
        self.locate = nn.Sequential(
            nn.BatchNorm2d(_WIDTH),
            nn.ReLU(),
            *_layer(_WIDTH, _WIDTH, 3),
            nn.Conv2d(_WIDTH, len(KINDS) * 5, 1),
        )

    def forward(self, images: Tensor) -> Tensor:
        """Take N x 3 x SIZE x SIZE in 0 to 1, and return a row for `Predictions.unpack` of each."""
        mean, std = images.new_tensor([IMAGENET_MEAN, IMAGENET_STD])[..., None, None]
        fine, coarse = self.backbone((images - mean) / std)
        summary = self.summarise(coarse)
        context = self.from_coarse(coarse) + self.from_summary(summary)[..., None, None]
        maps = self.locate(self.from_fine(fine) + F.interpolate(context, GRID, mode="bilinear"))
        return torch.cat([maps.flatten(1), self.whole(summary)], 1)


def cell_centres(like: Tensor) -> Tensor:
    """Return the x and y of each cell's middle, in cells: 2 x GRID x GRID."""
    steps = torch.arange(GRID, device=like.device) + 0.5
    return torch.stack(torch.meshgrid(steps, steps, indexing="xy"))


def bin_yaws(like: Tensor) -> Tensor:
    """Return the yaw of each bin, in radians."""
    return torch.arange(YAW_BINS, device=like.device) * (2 * torch.pi / YAW_BINS)


def _layer(inputs: int, outputs: int, kernel: int) -> list[nn.Module]:
    convolution = nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, bias=False)
    return [convolution, nn.BatchNorm2d(outputs), nn.ReLU()]
