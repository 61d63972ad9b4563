"""The feature-matching loss of Salimans et al. (2016), for CycleGAN's generators."""

import torch
from torch import Tensor, nn


class FeatureMatching(nn.Module):
    """Draws the mean features of translations to those of real images (Salimans et al., 2016).

    A batch is too small to give a mean, so the gap between the two is a moving average.
    """

    gap: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("gap", torch.zeros(width))

    def forward(self, translated: Tensor, real: Tensor) -> Tensor:
        difference = translated.mean(0) - real.detach().mean(0)
        self.gap.lerp_(difference.detach(), 0.03)
        return self.gap.clone() @ difference
