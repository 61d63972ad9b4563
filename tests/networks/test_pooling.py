import pytest
import torch
from torch.nn import functional as F

from samecar.networks.pooling import pool


@pytest.mark.parametrize("stripes", [1, 2, 3])
def test_gem_and_its_gradient_equal_the_published_form(stripes):
    torch.manual_seed(0)
    stage = torch.randn(2, 5, 7, 4)
    stage[:, 0] = -1
    stage.requires_grad_()
    means = F.adaptive_avg_pool2d(stage.clamp(min=1e-6) ** 3, (stripes, 1))
    both = pool(stage, "gem", stripes), means.pow(1 / 3).transpose(1, 2).flatten(1)
    torch.testing.assert_close(*both, atol=0, rtol=1e-5)
    torch.testing.assert_close(*(torch.autograd.grad(each.sum(), stage) for each in both))


def test_a_taper_weighs_the_sides_less_and_the_top_half_as_much_less():
    stage = torch.eye(16).view(1, 16, 4, 4)
    weights = pool(stage, "average", 1, taper=0.8).view(4, 4)
    columns, rows = (
        torch.tensor([0.55, 0.95, 0.95, 0.55]),
        torch.tensor([0.775, 0.975, 0.975, 0.775]),
    )
    torch.testing.assert_close(weights, torch.outer(rows / rows.sum(), columns / columns.sum()))
