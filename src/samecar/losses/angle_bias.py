"""The angle-bias loss, Eq. 3 of the dual-level viewpoint paper, as its text intends it.

As printed, one term or another pulls different vehicles together. Here one vehicle's images are
pulled harder the more their angles differ, and different vehicles are pushed harder the less.
"""

import torch
from pydantic import Field
from torch import Tensor

from samecar.settings import Section


class AngleBias(Section):
    """`margin` is a distance between unit vectors, and `beta` a fraction of 180 degrees."""

    weight: float = Field(1.0, ge=0)
    source_weight: float = Field(1.0, ge=0)
    target_weight: float = Field(1.0, ge=0)
    """These two multiply `weight` in pre-training and in adaptation."""
    margin: float = Field(1.3, gt=0, le=2)
    beta: float = Field(0.25, gt=0, le=1)

    def __call__(self, embeddings: Tensor, vehicles: Tensor, angles: Tensor) -> Tensor:
        """Add the mean over like pairs to the mean over unlike ones. NaN is "no angle"."""
        first, second = torch.triu_indices(len(vehicles), len(vehicles), 1, device=vehicles.device)
        cosines = (embeddings @ embeddings.T)[first, second]
        # The floor keeps the root's gradient finite when an image is drawn twice.
        distances = (2 - 2 * cosines).clamp(min=1e-6).sqrt()
        same = vehicles[first] == vehicles[second]
        terms = self.terms(distances, same, (angles[first] - angles[second]).abs())
        means = [(terms * kind).sum() / kind.sum().clamp(min=1) for kind in (same, ~same)]
        return self.weight * (means[0] + means[1])

    def terms(self, distances: Tensor, same: Tensor, degrees_apart: Tensor) -> Tensor:
        """Return each pair's loss. A pair that lacks an angle gets the plain contrastive term."""
        apart = degrees_apart / 180
        pull = (distances * apart.nan_to_num(0).exp()).square() / 2
        shortfall = (self.margin - distances).clamp(min=0)
        closeness = (1 - apart / self.beta).clamp(min=0).nan_to_num(0)
        return torch.where(same, pull, shortfall.square() / 2 + shortfall * closeness.square())
