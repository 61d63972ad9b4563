import pytest
import timm
import torch

from samecar.networks.resnet import ResNet
from samecar.networks.resnet_layout import DEPTHS


@pytest.mark.parametrize("name", DEPTHS)
def test_the_maps_are_timms(name):
    stages = [1, 3] if name == "resnet101" else [2, 4]
    theirs = timm.create_model(name, features_only=True, out_indices=stages, zero_init_last=False)
    ours = ResNet(name, stages)
    ours.load_state_dict(theirs.state_dict())
    assert ours.channels == theirs.feature_info.channels()
    images = torch.randn(2, 3, 40, 48, generator=torch.Generator().manual_seed(0))
    with torch.no_grad():
        torch.testing.assert_close(ours(images), theirs(images), rtol=0, atol=0)
