import pytest
import torch
from torch.nn import functional as F

from samecar.networks.instance_norm import NormAndLeak


@pytest.mark.parametrize("slope", [0, 0.2, 1])
def test_values_and_gradients_equal_torchs(slope):
    torch.manual_seed(0)
    images, weights = (5 + 2 * torch.randn(3, 19, 7, 9)).requires_grad_(), torch.randn(3, 19, 7, 9)
    both = NormAndLeak(slope)(images), F.leaky_relu(F.instance_norm(images), slope)
    torch.testing.assert_close(*both)
    torch.testing.assert_close(*(torch.autograd.grad(each, images, weights) for each in both))
