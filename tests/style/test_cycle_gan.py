import numpy as np
import pytest
import torch
from torch.nn import functional as F

import samecar
from samecar.data.decoding import decode
from samecar.data.subset import Subset
from samecar.engine.devices import Devices
from samecar.errors import TrainingError
from samecar.networks.translators import Discriminator, Generator
from samecar.style.cycle_gan import CycleGAN, Style
from samecar.style.image_pool import POOL_SIZE, ImagePool
from samecar.style.translation import write_translation


@pytest.fixture
def gan(source_town, tmp_path, monkeypatch):
    monkeypatch.setenv("SAMECAR_PRECISION", "fp32")
    images = Subset.whole(decode(samecar.read(source_town), 32, tmp_path / "cache"))
    style = Style(width=4, blocks=1, light=False, load=32, patch=32, batch=2, cycle=10, identity=5)
    return CycleGAN(images, images, style, Devices(), seed=0)


def test_the_published_networks_have_the_published_sizes():
    networks = Generator(64, 9, light=False), Discriminator(64)
    millions = [sum(weight.numel() for weight in each.parameters()) / 1e6 for each in networks]
    assert millions == pytest.approx([11.378, 2.765], abs=0.006)
    assert networks[1](torch.zeros(1, 3, 256, 256)).shape == (1, 1, 30, 30)


def test_one_pass_gives_each_network_the_gradient_of_its_own_objective(gan):
    random = np.random.default_rng(0)
    x, y = (gan.patches(gan.source.images, random) for _ in range(2))
    g, f = gan.target.generator, gan.source.generator
    d_y, d_x = gan.target.discriminator, gan.source.discriminator
    drawing = (d_y(g(x)) - 1).square().mean() + (d_x(f(y)) - 1).square().mean()
    drawing += 10 * (F.l1_loss(f(g(x)), x) + F.l1_loss(g(f(y)), y))
    drawing += 5 * (F.l1_loss(g(y), y) + F.l1_loss(f(x), x))
    judging = ((d_y(y) - 1).square().mean() + d_y(g(x).detach()).square().mean()) / 2
    gan.step(np.random.default_rng(0))
    for objective, network in ((drawing, g), (judging, d_y)):
        weight = next(network.parameters())
        (literal,) = torch.autograd.grad(objective, weight)
        assert (weight.grad - literal).abs().max() < 0.01 * literal.abs().max()


def test_the_pool_returns_an_old_image_half_of_the_time():
    images = torch.arange(1050.0).view(-1, 1, 1, 1).expand(-1, 3, 1, 1)
    age = (images - ImagePool(1).exchange(images, np.random.default_rng(0)))[:, 0, 0, 0]
    assert not age[:POOL_SIZE].any()
    assert (age[POOL_SIZE:] > 0).float().mean() == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize(("value", "message"), [(0, "collapsed"), (np.nan, "not finite")])
def test_a_failed_translator_writes_nothing(gan, tmp_path, value, message):
    torch.nn.init.constant_(gan.target.generator.layers[-1].weight, value)
    with pytest.raises(TrainingError, match=message):
        write_translation(gan, tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("light", [False, True])
def test_a_generator_keeps_any_size(light):
    assert Generator(4, 1, light)(torch.zeros(1, 3, 38, 38)).shape == (1, 3, 38, 38)
