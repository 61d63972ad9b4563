"""Random changes to a whole batch at once, on the device that trains."""

import numpy as np
import torch
from pydantic import Field
from torch import Tensor
from torch.nn import functional as F

from samecar.settings import Section
from samecar.tensors import send


class Augmentation(Section):
    """How far each change may go. Shifts are fractions of the side; `flip` and `erase`, chances."""

    flip: float = Field(0.5, ge=0, le=1)
    scale: tuple[float, float] = (0.85, 1.1)
    shift: float = Field(0.06, ge=0, le=0.5)
    shear: float = Field(0.15, ge=0, le=1)
    brightness: float = Field(0.2, ge=0, le=1)
    erase: float = Field(0.5, ge=0, le=1)

    def __call__(self, images: Tensor, random: np.random.Generator) -> Tensor:
        """Change N x 3 x H x W images in 0 to 1."""
        gains = 1 + random.uniform(-self.brightness, self.brightness, (len(images), 1, 1, 1))
        images = self._warp(images, random) * send(gains.astype(np.float32), images.device)
        images.clamp_(0, 1)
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
