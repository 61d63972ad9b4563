"""A linear map that plays down whatever differs between images of one vehicle.

This is within-class covariance normalisation (Hatch et al., Interspeech 2006), with clusters for
classes. It has a closed form, so it learns in a second what takes minutes of gradient steps.
"""

from collections.abc import Iterable

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from samecar.arrays import Floats, Ints
from samecar.data.cues import group_means
from samecar.settings import Group

_MOST_IMAGES = 50_000


class Whitening(Group):
    """`ridge` is in units of the mean variance. `nuisance` weighs what cameras and views add."""

    ridge: float = Field(0.4, gt=0)
    nuisance: float = Field(3.0, ge=0)

    def fit(
        self, features: Floats, clusters: Ints, nuisances: Iterable[Ints], like: Tensor
    ) -> dict[str, Tensor]:
        """Return the `weight` and `bias` of a linear layer whose weight is shaped `like` this."""
        rows = np.arange(0, len(features), len(features) // _MOST_IMAGES + 1)
        mean = features.mean(0)

        def scatter(values: Floats) -> Tensor:
            tensor = like.new_tensor(values)
            return tensor.T @ tensor / len(tensor)

        clustered = rows[clusters[rows] >= 0]
        noise = scatter(features[clustered] - group_means(features, clusters)[clusters[clustered]])
        centred = features[rows] - mean
        for groups in nuisances:
            places = groups[rows] + 1
            noise += self.nuisance * scatter(group_means(centred, places, shrink=5)[places])
        variances, axes = torch.linalg.eigh(noise)
        white = axes * (variances.clamp(min=0) + self.ridge * variances.mean() + 1e-9).rsqrt()
        # Of the whitened space, keep the directions in which the images differ most.
        _, directions = torch.linalg.eigh(white.T @ scatter(centred) @ white)
        weight = (white @ directions[:, -len(like) :]).T
        return {"weight": weight, "bias": -weight @ like.new_tensor(mean)}
