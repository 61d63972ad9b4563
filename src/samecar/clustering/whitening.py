"""A linear map that plays down whatever differs between images of one vehicle.

This is within-class covariance normalisation (Hatch et al., Interspeech 2006), with clusters for
classes. It has a closed form, so it learns in a second what takes minutes of gradient steps.
"""

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from samecar.arrays import Floats, Ints
from samecar.clustering.metadata import SHRINK
from samecar.data.groups import group_means
from samecar.settings import Section

_MOST_IMAGES, _SHARED_CHANGES = 50_000, 10


class Whitening(Section):
    """`ridge` is in units of the mean variance. `nuisance` weighs what cameras and views add.

    `conditions` weighs what other light, zoom and resolution would add. `emphasis` is the
    power of its variance by which each whitened axis is scaled, where clusters are large.
    """

    ridge: float = Field(0.5, gt=0)
    nuisance: float = Field(3.0, ge=0)
    conditions: float = Field(0, ge=0)
    emphasis: float = Field(0, ge=0, le=1)

    @torch.no_grad()
    def fit(
        self,
        features: Floats,
        labels: Ints,
        nuisances: list[Ints],
        dimensions: int,
        device: torch.device | str = "cpu",
        changes: Floats | None = None,
    ) -> nn.Linear:
        """Return the map for these features, their clusters and their nuisance groups.

        `changes` are how some crops' features move under other conditions.
        """
        layer = nn.utils.skip_init(nn.Linear, features.shape[1], dimensions, device=device)
        rows = np.arange(0, len(features), len(features) // _MOST_IMAGES + 1)
        tensor, mean = layer.weight.new_tensor, features.mean(0)
        is_clustered = (labels >= 0) & (np.bincount(labels + 1)[labels + 1] > 1)
        centred, clustered = features[rows] - mean, rows[is_clustered[rows]]
        within = features[clustered] - group_means(features, labels)[labels[clustered]]
        noise = _scatter(tensor(within))
        for groups in nuisances:
            offsets = group_means(centred, groups[rows] + 1, SHRINK)
            shares = np.bincount(groups[rows] + 1)[:, None] * len(offsets) / len(rows)
            noise += self.nuisance * _scatter(tensor(offsets * np.sqrt(shares)))
        if changes is not None:
            # Only what all crops share: the rest is particular to each vehicle.
            _, lengths, directions = torch.linalg.svd(tensor(changes), full_matrices=False)
            shared = (lengths[:, None] * directions)[:_SHARED_CHANGES]
            noise += self.conditions * shared.T @ shared / len(changes)
        noise.diagonal().add_(self.ridge * noise.diagonal().mean() + 1e-9)
        root = torch.linalg.cholesky(noise)
        white = torch.linalg.solve_triangular(root, tensor(centred).T, upper=False)
        axes = _main_axes(white, layer.out_features)
        # Pairs say too little of how a vehicle varies to trust the axes that seem to part vehicles.
        crops_a_cluster = is_clustered.sum() / max(1, len(np.unique(labels[is_clustered])))
        if power := self.emphasis * (1 - 2 / max(crops_a_cluster, 2)):
            variances, turn = torch.linalg.eigh(_scatter(white.T @ axes))
            axes = axes @ turn * (variances / variances.mean()).clamp(min=1e-4) ** power
        layer.weight.copy_(torch.linalg.solve_triangular(root.T, axes, upper=True).T)
        layer.bias.copy_(-layer.weight @ tensor(mean))
        return layer.requires_grad_(False)


def project(layer: nn.Module, features: Floats) -> Floats:
    """Apply a whitening to an array. A network that has none leaves it as it is."""
    if not isinstance(layer, nn.Linear):
        return features
    return layer(torch.from_numpy(features).to(layer.weight)).cpu().numpy()


def _scatter(rows: Tensor) -> Tensor:
    return rows.T @ rows / max(len(rows), 1)


def _main_axes(columns: Tensor, count: int) -> Tensor:
    """Return orthonormal axes that nearly span the leading components, by subspace iteration."""
    start = torch.randn(len(columns), count, generator=torch.Generator().manual_seed(0))
    axes = start.to(columns)
    for _ in range(3):
        # The small share of the old axes fills in where there are fewer images than axes.
        axes = torch.linalg.qr(columns @ (columns.T @ axes) + 1e-3 * axes).Q
    return axes
