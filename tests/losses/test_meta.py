import pytest
import torch
from torch import nn
from torch.func import functional_call

from samecar.losses.meta import look_ahead

RATE = 0.3


@pytest.fixture
def problem():
    torch.manual_seed(0)
    network = nn.Sequential(nn.Linear(3, 4), nn.BatchNorm1d(4), nn.Tanh(), nn.Linear(4, 2)).double()
    seen, unseen = torch.randn(2, 6, 3, dtype=torch.double)

    def loss(weights, batch):
        return (functional_call(network, weights, batch) - batch[:, :2]).square().mean()

    return dict(network.named_parameters()), loss, seen, unseen


def stepped(weights, loss, seen):
    weights = {name: weight.detach().requires_grad_() for name, weight in weights.items()}
    gradients = torch.autograd.grad(loss(weights, seen), list(weights.values()))
    return {name: w - RATE * g for (name, w), g in zip(weights.items(), gradients, strict=True)}


def meta_gradient(problem, second_order):
    weights, loss, seen, unseen = problem
    first, ahead = look_ahead(loss(weights, seen), weights, RATE, second_order=second_order)
    return torch.autograd.grad(first + loss(ahead, unseen), list(weights.values()))


def test_the_second_order_gradient_equals_finite_differences(problem):
    weights, loss, seen, unseen = problem
    direction = {name: torch.randn_like(weight) for name, weight in weights.items()}

    def objective(distance):
        moved = {name: weight + distance * direction[name] for name, weight in weights.items()}
        return (loss(moved, seen) + loss(stepped(moved, loss, seen), unseen)).item()

    def slope(second_order):
        pairs = zip(meta_gradient(problem, second_order), direction.values(), strict=True)
        return sum((gradient * way).sum() for gradient, way in pairs).item()

    measured = (objective(1e-6) - objective(-1e-6)) / 2e-6
    assert slope(second_order=True) == pytest.approx(measured, rel=1e-6)
    assert slope(second_order=False) != pytest.approx(measured, rel=1e-2)


def test_the_first_order_gradient_is_the_sum_of_the_two_plain_ones(problem):
    weights, loss, seen, unseen = problem
    ahead = stepped(weights, loss, seen)
    here = torch.autograd.grad(loss(weights, seen), list(weights.values()))
    there = torch.autograd.grad(loss(ahead, unseen), list(ahead.values()))
    for ours, first, second in zip(meta_gradient(problem, False), here, there, strict=True):
        torch.testing.assert_close(ours, first + second)
