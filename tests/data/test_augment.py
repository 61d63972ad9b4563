import numpy as np
import torch
from torch.nn import functional as F

from samecar.data.augment import Augmentation, _affine_grid


def test_the_grid_equals_torchs():
    matrices = torch.randn(4, 2, 3, generator=torch.Generator().manual_seed(0))
    expected = F.affine_grid(matrices, [4, 3, 5, 8], align_corners=False)
    torch.testing.assert_close(_affine_grid(matrices, 5, 8), expected)


def test_a_flip_alone_gives_the_mirror_image():
    flip = Augmentation(flip=1, scale=(1, 1), shift=0, shear=0, brightness=0, erase=0)
    images = torch.rand(2, 3, 6, 9, generator=torch.Generator().manual_seed(0))
    torch.testing.assert_close(flip(images, np.random.default_rng(0)), images.flip(3))


STILL = {"flip": 0, "scale": (1, 1), "shift": 0, "shear": 0, "brightness": 0, "erase": 0}


def test_blur_goes_only_as_far_as_the_sets_smallest_crops():
    blur, random = Augmentation(**STILL, blur=1), np.random.default_rng(0)
    images = torch.rand(4, 3, 32, 32, generator=torch.Generator().manual_seed(0))
    torch.testing.assert_close(blur(images, random, np.array([32, 200])), images)
    assert blur(images, random, np.array([8])).diff().std() < images.diff().std() / 10


def test_a_cast_scales_each_colour_and_gamma_keeps_black_and_white():
    random, levels = np.random.default_rng(0), torch.tensor([0, 0.25, 0.5, 1]).expand(8, 3, 1, 4)
    gains = (Augmentation(**STILL, cast=0.2)(levels, random) / levels)[..., 1:3]
    torch.testing.assert_close(gains[..., 0], gains[..., 1])
    assert gains.std(1).min() > 0
    assert (gains - 1).abs().max() <= 0.2
    bent = Augmentation(**STILL, gamma=0.3)(levels, random)
    torch.testing.assert_close(bent[..., [0, 3]], levels[..., [0, 3]])
    torch.testing.assert_close(bent[..., 1], bent[..., 2] ** 2)
    assert bent[..., 2].std() > 0.02
