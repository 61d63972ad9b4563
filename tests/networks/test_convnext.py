import numpy as np
import pytest
import timm
import torch
from scipy.special import ndtr

from samecar.kernels.convnext import gelu
from samecar.networks import convnext_layout
from samecar.networks.convnext import ConvNeXt


@pytest.mark.parametrize(
    ("name", "stages"),
    [("convnext_tiny", [2, 4]), ("convnext_small", [3]), ("convnext_base", [1, 2])],
)
def test_the_maps_and_shapes_are_timms(name, stages):
    indices = [stage - 1 for stage in stages]
    theirs = timm.create_model(name, features_only=True, out_indices=indices, ls_init_value=0.5)
    ours = ConvNeXt(name, stages)
    ours.load_state_dict(theirs.state_dict())
    assert ours.channels == theirs.feature_info.channels()
    shapes = {key: tuple(tensor.shape) for key, tensor in theirs.state_dict().items()}
    assert convnext_layout.shapes(name, max(stages))[0] == shapes
    images = torch.randn(2, 3, 40, 48, generator=torch.Generator().manual_seed(0))
    with torch.no_grad():
        torch.testing.assert_close(ours(images), theirs(images))


def test_the_kernels_gelu_is_the_exact_one():
    values = np.float32([*np.linspace(-9, 9, 1001), -1e4, 1e4, np.nan]).reshape(1, 1, 1, -1)
    np.testing.assert_allclose(gelu(values.copy()), values * ndtr(values), atol=3e-6, rtol=1e-6)
