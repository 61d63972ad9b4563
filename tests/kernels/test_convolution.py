import os
import subprocess
import sys

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from samecar.kernels.convolution import Convolution

SHAPES = [(64, 3, 1), (3, 7, 2), (32, 3, 2), (5, 3, 1), (2049, 1, 1)]


def literal(images, weight, stride):
    border = weight.shape[2] // 2
    padded = np.pad(np.float64(images), [(0, 0), (border, border), (border, border), (0, 0)])
    patches = sliding_window_view(padded, weight.shape[2:], (1, 2))[:, ::stride, ::stride]
    return np.tensordot(patches, weight, ((3, 4, 5), (1, 2, 3)))


@pytest.mark.parametrize(("inputs", "side", "stride"), SHAPES)
@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
def test_it_equals_the_definition_at_any_scale(inputs, side, stride, scale):
    random = np.random.default_rng(0)
    images = np.float32(scale * random.normal(size=(3, 13, 18, inputs)))
    weight = np.float32(random.normal(size=(64, inputs, side, side)))
    bias, plain = np.float32(scale * random.normal(size=64)), literal(images, weight, stride)
    shortcut = np.float32(scale * random.normal(size=plain.shape))
    found = Convolution(weight, bias, stride)(images, shortcut, relu=True)
    expected = np.maximum(plain + bias + shortcut, 0)
    assert np.linalg.norm(found - expected) < 2e-3 * np.linalg.norm(expected)


@pytest.mark.parametrize(("inputs", "side", "stride"), SHAPES)
@pytest.mark.parametrize("channels", [slice(1), slice(None)], ids=["one", "all"])
def test_the_largest_values_and_sums_do_not_overflow(inputs, side, stride, channels):
    images, weight = np.zeros((1, 9, 9, inputs), "f"), np.zeros((40, inputs, side, side), "f")
    images[..., channels], weight[:, channels] = -1, 1
    found = Convolution(weight, None, stride)(images)
    np.testing.assert_allclose(found, literal(images, weight, stride), rtol=0.01)


@pytest.mark.parametrize(("inputs", "side", "stride"), SHAPES)
def test_a_value_that_is_not_finite_spreads_as_it_does_in_floats(inputs, side, stride):
    images, weight = np.ones((2, 4, 4, inputs), "f"), np.ones((32, inputs, side, side), "f")
    images[0, 0, 0, 0] = np.nan
    found = Convolution(weight, None, stride)(images, relu=True)
    assert np.isfinite(found).all(axis=(1, 2, 3)).tolist() == [False, True]


def test_images_of_another_width_are_refused():
    with pytest.raises(ValueError, match="do not fit"):
        Convolution(np.ones((32, 32, 3, 3), "f"))(np.ones((1, 4, 4, 64), "f"))


def test_the_narrow_vectors_of_other_cpus_give_the_same(tmp_path):
    script = f"""
import runpy
from samecar.kernels.simd import SIMD_WIDTH
check = runpy.run_path({__file__!r})["test_it_equals_the_definition_at_any_scale"]
check(64, 3, 1, 1), check(3, 7, 2, 1), print(SIMD_WIDTH)
"""
    generic = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    assert subprocess.check_output([sys.executable, "-c", script], env=generic).split() == [b"16"]
