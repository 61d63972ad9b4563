"""Random changes to a whole batch at once, on the device that trains."""

import numpy as np
import torch
from pydantic import Field
from torch import Tensor
from torch.nn import functional as F

from samecar.arrays import Ints
from samecar.settings import Section
from samecar.tensors import send


class Augmentation(Section):
    """How far each change may go. Shifts are fractions of the side.

    `flip`, `blur` and `erase` are probabilities.
    """

    flip: float = Field(0.5, ge=0, le=1)
    scale: tuple[float, float] = (0.85, 1.1)
    shift: float = Field(0.06, ge=0, le=0.5)
    shear: float = Field(0.15, ge=0, le=1)
    brightness: float = Field(0.2, ge=0, le=1)
    cast: float = Field(0, ge=0, le=1)
    """The change in the gain of each of red, green and blue."""
    gamma: float = Field(0, ge=0, le=2)
    """The change in the logarithm of the gamma."""
    blur: float = Field(0, ge=0, le=1)
    """A blurred image has the resolution of another crop, so a sharp set stays sharp."""
    erase: float = Field(0.5, ge=0, le=1)

    def __call__(
        self, images: Tensor, random: np.random.Generator, sides: Ints | None = None
    ) -> Tensor:
        """Change N x 3 x H x W images in 0 to 1. `sides` are the set's sizes before resizing."""
        gains = 1 + random.uniform(-self.brightness, self.brightness, (len(images), 1, 1, 1))
        if self.cast:
            gains = gains * (1 + random.uniform(-self.cast, self.cast, (len(images), 3, 1, 1)))
        images = self._warp(images, random) * send(gains.astype(np.float32), images.device)
        images.clamp_(0, 1)
        if self.gamma:
            powers = np.exp(random.uniform(-self.gamma, self.gamma, (len(images), 1, 1, 1)))
            images.pow_(send(powers.astype(np.float32), images.device))
        if self.blur and sides is not None:
            self._blur(images, random, sides)
        self._erase(images, random)
        return images.contiguous(memory_format=torch.channels_last)

    def _warp(self, images: Tensor, random: np.random.Generator) -> Tensor:
        count = len(images)
        matrices = np.zeros((count, 2, 3), np.float32)
        matrices[:, [0, 1], [0, 1]] = random.uniform(*self.scale, (count, 2))
        matrices[:, 0, 0] *= np.where(random.random(count) < self.flip, -1, 1)
        matrices[:, 0, 1] = random.uniform(-self.shear, self.shear, count)
        # The grid runs from -1 to 1, so a side is 2 long.
        matrices[:, :, 2] = 2 * random.uniform(-self.shift, self.shift, (count, 2))
        grid = _affine_grid(send(matrices, images.device), *images.shape[2:])
        return F.grid_sample(images, grid, padding_mode="border", align_corners=False)

    def _blur(self, images: Tensor, random: np.random.Generator, sides: Ints) -> None:
        drawn, size = random.choice(sides, len(images)), images.shape[2:]
        for row in np.flatnonzero((random.random(len(images)) < self.blur) & (drawn < size[0])):
            small = F.interpolate(images[[row]], int(drawn[row]), mode="bilinear", antialias=True)
            images[row] = F.interpolate(small, size, mode="bilinear")[0]

    def _erase(self, images: Tensor, random: np.random.Generator) -> None:
        """Random erasing (Zhong et al., AAAI 2020), with mid grey."""
        sides = np.array(images.shape[2:])
        for row in np.flatnonzero(random.random(len(images)) < self.erase):
            area, shape = random.uniform(0.02, 0.3), np.exp(random.uniform(-1.2, 1.2))
            height, width = (sides * np.sqrt([area * shape, area / shape]).clip(max=1)).astype(int)
            top, left = random.integers(sides - (height, width) + 1)
            images[row, :, top : top + height, left : left + width] = 0.45


def _affine_grid(matrices: Tensor, height: int, width: int) -> Tensor:
    """`F.affine_grid` as a row plus a column, which spares a matrix product at each pixel."""
    ys, xs = ((2 * torch.arange(n, device=matrices.device) + 1) / n - 1 for n in (height, width))
    across, down, shift = matrices[..., None, None].unbind(2)
    return (across * xs + (down * ys[:, None] + shift)).permute(0, 2, 3, 1)
