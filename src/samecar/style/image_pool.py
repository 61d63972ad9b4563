"""CycleGAN's history of generated images (Shrivastava et al., 2017)."""

import numpy as np
import torch
from torch import Tensor, nn

POOL_SIZE = 50


class ImagePool(nn.Module):
    """Past translations, so that a discriminator does not chase only the latest generator."""

    images: Tensor
    filled: Tensor

    def __init__(self, side: int) -> None:
        super().__init__()
        self.register_buffer("images", torch.zeros(POOL_SIZE, 3, side, side))
        self.register_buffer("filled", torch.tensor(0))
        self._is_full = False

    def exchange(self, new: Tensor, random: np.random.Generator) -> Tensor:
        """Fill the pool. Once it is full, swap each image for an old one half of the time."""
        shown = new.detach().clone()
        for row, image in enumerate(new.detach()):
            # Reading `filled` waits for a GPU, so it is read only until the pool is full.
            self._is_full = self._is_full or bool(self.filled >= POOL_SIZE)
            if not self._is_full:
                self.images[self.filled] = image
                self.filled += 1
            elif random.random() < 0.5:
                slot = int(random.integers(POOL_SIZE))
                shown[row] = self.images[slot]
                self.images[slot] = image
        return shown
