import itertools
import math

import pytest
import torch
from torch.nn import functional as F

from samecar.losses.angle_bias import AngleBias

LOSS = AngleBias(margin=1.3, beta=0.25)
DEGREES = torch.tensor([0.0, 10, 30, 44, 90, 180])


def slopes(same, degrees, distance=0.8):
    distances = torch.full(degrees.shape, distance, requires_grad=True)
    LOSS.terms(distances, torch.tensor(same), degrees).sum().backward()
    return distances.grad


def test_one_vehicle_is_pulled_harder_the_more_its_angles_differ():
    pulls = slopes(True, DEGREES)
    assert (pulls > 0).all()
    assert (pulls.diff() > 0).all()


def test_two_vehicles_are_pushed_harder_the_closer_their_angles_are():
    pushes = -slopes(False, DEGREES)
    assert (pushes > 0).all()
    assert (pushes[:5].diff() < 0).all()
    assert pushes[4] == pushes[5]


def test_vehicles_beyond_the_margin_are_left_alone():
    assert not slopes(False, DEGREES, distance=1.4).any()


@pytest.mark.parametrize(("same", "plain"), [(True, 0.8), (False, -0.5)])
def test_a_pair_without_an_angle_gets_the_plain_contrastive_term(same, plain):
    assert slopes(same, torch.tensor([math.nan])).item() == pytest.approx(plain)


def test_equals_the_formula_pair_by_pair():
    torch.manual_seed(0)
    embeddings = F.normalize(torch.randn(8, 3))
    vehicles, angles = torch.arange(8) // 2, 180 * torch.rand(8)
    pulls, pushes = [], []
    for i, j in itertools.combinations(range(8), 2):
        distance, a = math.dist(embeddings[i], embeddings[j]), abs(angles[i] - angles[j]) / 180
        if vehicles[i] == vehicles[j]:
            pulls.append((distance * math.exp(a)) ** 2 / 2)
        else:
            h = max(0, 1.3 - distance)
            pushes.append(h**2 / 2 + h * min(1, max(0, 0.25 - a) / 0.25) ** 2)
    literal = sum(pulls) / len(pulls) + sum(pushes) / len(pushes)
    assert LOSS(embeddings, vehicles, angles).item() == pytest.approx(float(literal), rel=1e-4)


def test_an_image_drawn_twice_has_a_finite_gradient():
    embeddings = F.normalize(torch.ones(4, 3)).requires_grad_()
    LOSS(embeddings, torch.tensor([0, 0, 1, 1]), torch.zeros(4)).backward()
    assert embeddings.grad.isfinite().all()
