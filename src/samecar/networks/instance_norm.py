"""CycleGAN's normalisation."""

from torch import Tensor, nn
from torch.nn import functional as F


class NormAndLeak(nn.Module):
    """`InstanceNorm2d`, then `LeakyReLU`. A slope of 0 is a plain ReLU, and 1 is no activation."""

    def __init__(self, slope: float) -> None:
        super().__init__()
        self.slope = slope

    def forward(self, images: Tensor) -> Tensor:
        normal = F.instance_norm(images)
        return normal if self.slope == 1 else F.leaky_relu(normal, self.slope)
