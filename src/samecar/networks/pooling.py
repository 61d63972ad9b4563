"""From a stage's map to one row an image."""

from typing import Literal

import torch
from torch import Tensor

from samecar.networks.architecture import GEM_FLOOR


def pool(stage: Tensor, kind: Literal["gem", "average"], stripes: int) -> Tensor:
    """Pool an N x C x H x W map in horizontal stripes, to N x (stripes x C).

    GeM is the generalised mean of Radenovic et al. (TPAMI 2019), with a power of 3.
    """
    if kind == "average":
        return _stripe_means(stage, stripes)
    means = _stripe_means(stage.relu().pow(3), stripes)
    return means.clamp(min=GEM_FLOOR**3).pow(1 / 3)


def _stripe_means(stage: Tensor, count: int) -> Tensor:
    height, width = map(int, stage.shape[2:])
    rows = stage.permute(0, 2, 3, 1).sum(2) / width
    edges = [(k * height // count, -(-(k + 1) * height // count)) for k in range(count)]
    return torch.cat([rows[:, top:bottom].mean(1) for top, bottom in edges], dim=1)
