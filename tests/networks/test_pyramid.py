import pytest
import torch

from samecar.errors import InputError
from samecar.model import Model
from samecar.networks.architecture import PYCONV, Architecture
from samecar.networks.pyramid import PyConvResNet50


def test_the_published_layout_has_the_published_size():
    assert sum(weight.numel() for weight in PyConvResNet50().parameters()) == 22_798_720


def test_a_grown_network_starts_as_its_resnet_and_its_larger_kernels_learn():
    plain, grown = (Model.create(Architecture(pyramid=each)).network for each in (False, True))
    images = torch.rand(2, 3, 64, 64)
    torch.testing.assert_close(grown(images), plain(images))
    grown(images)[:, -1].sum().backward()
    larger = [weight for name, weight in grown.named_parameters() if "larger" in name]
    assert {weight.shape[-1] for weight in larger} == {5, 7, 9}
    assert all(weight.grad.any() for weight in larger)


def test_a_checkpoint_in_the_published_layout_loads(tmp_path):
    weights = PyConvResNet50().state_dict()
    published = {f"module.{name}": tensor for name, tensor in weights.items()}
    torch.save({"state_dict": published | {"module.fc.bias": torch.ones(9)}}, tmp_path / "w.pth")
    network = Model.create(Architecture(backbone=PYCONV, stripes=3), tmp_path / "w.pth").network
    name = "layer1.0.conv2.conv2_4.weight"
    assert network.backbone.get_parameter(name).equal(weights[name])
    assert network(torch.rand(1, 3, 96, 96)).shape == (1, 3 * (512 + 1024 + 2048))


def test_it_never_starts_from_random_weights():
    with pytest.raises(InputError, match="--set weights=FILE"):
        Model.create(Architecture(backbone=PYCONV))
