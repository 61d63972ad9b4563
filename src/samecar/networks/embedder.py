"""The network from an image to its embedding."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from samecar.data.colours import COLOUR_BINS, colour_histograms
from samecar.networks.architecture import Architecture
from samecar.networks.backbone import build_backbone
from samecar.networks.pooling import pool


class Embedder(nn.Module):
    """From RGB in 0 to 1, N x 3 x size x size, to rows of length one.

    Each stage's map is pooled in horizontal stripes. All of those pass one BatchNorm (the BNNeck),
    and each stage's slice is then made unit length and weighted. A colour histogram may join
    them, and a linear map may follow.
    """

    mean: Tensor
    std: Tensor

    def __init__(
        self,
        design: Architecture,
        mean: Sequence[float],
        std: Sequence[float],
        *,
        pretrained: bool = False,
        weights: Path | None = None,
    ) -> None:
        super().__init__()
        self.design = design
        self.backbone, channels = build_backbone(design, pretrained=pretrained, weights=weights)
        self.widths = [width * design.stripes for width in channels]
        self.neck = nn.BatchNorm1d(sum(self.widths))
        self.neck.bias.requires_grad_(False)
        width = sum(self.widths) + (COLOUR_BINS if design.colour else 0)
        self.dimension = min(width, design.projection or width)
        self.projection = _projection(width, self.dimension) if design.projection else nn.Identity()
        self.register_buffer("mean", torch.tensor(mean).view(3, 1, 1), persistent=False)
        self.register_buffer("std", torch.tensor(std).view(3, 1, 1), persistent=False)

    def forward(self, images: Tensor) -> Tensor:
        return self.learnt(images) if self.training else self.head(self.features(images), images)

    def features(self, images: Tensor) -> Tensor:
        """The embedding before colours and projection, averaged with its mirror image's."""
        if not self.design.mirror:
            return self.learnt(images)
        # One batch for both sides, so that an exported graph has each layer once.
        both = self.learnt(torch.cat([images, images.flip(3)]))
        return F.normalize(both.view(2, -1, sum(self.widths)).sum(0))

    def head(self, learnt: Tensor, images: Tensor) -> Tensor:
        """Append the colour histogram if there is one, and apply the projection."""
        if self.design.colour:
            learnt = torch.cat([learnt, self.design.colour * colour_histograms(images)], dim=1)
        return F.normalize(self.projection(learnt).float())

    def learnt(self, images: Tensor) -> Tensor:
        """The part that gradients train: no mirror image, colours or projection."""
        slices = self.neck(self.pooled(images)).split(self.widths, dim=1)
        weights = [weight for _, weight in sorted(self.design.stages.items())]
        weighted = [F.normalize(part) * w for part, w in zip(slices, weights, strict=True)]
        return F.normalize(torch.cat(weighted, dim=1))

    def pooled(self, images: Tensor) -> Tensor:
        """The stages' pooled maps side by side, which the neck normalises."""
        how = self.design.pooling, self.design.stripes, self.design.taper
        return torch.cat([pool(stage, *how) for stage in self.maps(images)], dim=1)

    def maps(self, images: Tensor) -> list[Tensor]:
        """The pooled stages' N x C x H x W maps, in fp32 so that their cubes stay finite."""
        maps = self.backbone((images - self.mean) / self.std)
        if getattr(self.backbone, "output_fmt", None) == "NHWC":
            maps = [stage.permute(0, 3, 1, 2) for stage in maps]
        return [stage.float() for stage in maps]


def _projection(width: int, dimension: int) -> nn.Module:
    """A random linear map that stands in until whitening is fitted. Gradients do not train it."""
    linear = nn.Linear(width, dimension).requires_grad_(False)
    nn.init.normal_(linear.weight, generator=torch.Generator().manual_seed(0))
    nn.init.zeros_(linear.bias)
    return linear
