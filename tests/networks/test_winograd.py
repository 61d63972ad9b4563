import copy

import pytest
import torch
from torch import nn

from samecar.networks.winograd import WinogradConv2d, accelerate


def gradients_of_two_orders(layer, images):
    images = images.clone().requires_grad_()
    result = layer(images)
    first = torch.autograd.grad(result.square().sum(), [images, layer.weight], create_graph=True)
    second = torch.autograd.grad(first[1].square().sum(), [images, layer.weight])
    return result, *first, *second


@pytest.mark.parametrize("padding", ["zeros", "reflect"])
@pytest.mark.parametrize("shape", [(8, 8, 8), (3, 13, 18), (40, 2, 7)])
def test_equals_torchs_convolution_to_the_second_order(shape, padding):
    torch.manual_seed(0)
    plain = nn.Conv2d(64, 72, 3, padding=1, padding_mode=padding)
    accelerate(fast := copy.deepcopy(plain))
    assert isinstance(fast, WinogradConv2d)
    images = torch.randn(shape[0], 64, *shape[1:])
    both = (gradients_of_two_orders(layer, images) for layer in (fast, plain))
    for ours, theirs in zip(*both, strict=True):
        assert (ours - theirs).abs().max() < 1e-4 * theirs.abs().max()
