import copy

import pytest
import torch
from torch import nn

from samecar.networks.accelerating import accelerate
from samecar.networks.convnext import ConvNeXt, Depthwise
from samecar.networks.openmp import in_parallel
from samecar.networks.resnet import ResNet


@pytest.fixture(autouse=True)
def seeded_and_at_any_size(monkeypatch):
    monkeypatch.setattr("samecar.networks.accelerating.FEWEST_PIXELS", 0.01)
    torch.manual_seed(0)


@pytest.fixture
def threads():
    before = torch.get_num_threads()
    yield torch.set_num_threads
    torch.set_num_threads(before)


def accelerated(plain):
    accelerate(fast := copy.deepcopy(plain))
    assert type(fast) is not type(plain)
    return fast


def gradients(layer, images, *, twice=False):
    given = [images.clone().requires_grad_(), *layer.parameters()]
    result = layer(given[0])
    first = torch.autograd.grad(result.square().sum(), given, create_graph=twice)
    second = torch.autograd.grad(sum(each.square().sum() for each in first), given) if twice else ()
    return result, *first, *second


def assert_close(ours, theirs, tolerance=3e-3):
    for one, other in zip(ours, theirs, strict=True):
        assert one.shape == other.shape
        assert (one - other).norm() < tolerance * other.norm()


@pytest.mark.parametrize("twice", [False, True])
@pytest.mark.parametrize("shape", [(8, 8, 8), (3, 13, 18), (9, 2, 7), (1, 3, 3)])
@pytest.mark.parametrize(("inputs", "side", "stride"), [(64, 3, 1), (64, 3, 2), (3, 7, 2)])
def test_a_convolution_and_its_gradients_are_torchs(inputs, side, stride, shape, twice):
    plain = nn.Conv2d(inputs, 96, side, stride, side // 2)
    images = torch.randn(shape[0], inputs, *shape[1:])
    assert_close(*(gradients(each, images, twice=twice) for each in (accelerated(plain), plain)))


@pytest.mark.parametrize("twice", [False, True])
@pytest.mark.parametrize("shape", [(11, 8, 8), (3, 13, 18), (9, 2, 7), (1, 1, 1)])
def test_a_depthwise_convolution_and_its_gradients_are_torchs(shape, twice):
    plain, images = Depthwise(96, 7), torch.randn(shape[0], 96, *shape[1:])
    both = (gradients(each, images, twice=twice) for each in (accelerated(plain), plain))
    assert_close(*both, tolerance=1e-5)


@pytest.mark.parametrize("frozen", [0, 3, 4])
def test_a_convnexts_frozen_stages_give_torchs_maps(frozen):
    plain, images = ConvNeXt("convnext_tiny", [1, 2]), torch.randn(5, 3, 45, 38)
    for name, weight in plain.named_parameters():
        if name.endswith("gamma"):
            weight.data.normal_()
    for part in list(plain.children())[:frozen]:
        part.eval().requires_grad_(False)
    assert_close(maps := accelerated(plain)(images), plain(images))
    assert [each.requires_grad for each in maps] == [frozen < 3, frozen < 4]


@pytest.mark.parametrize(
    "make", [lambda: nn.Conv2d(64, 64, 3, 1, 1, bias=False), lambda: Depthwise(64, 7)]
)
def test_the_number_of_threads_changes_no_bit(threads, make):
    layer, images = accelerated(make()), torch.randn(13, 64, 9, 8)
    results = []
    for count in (1, 3):
        threads(count)
        results.append(gradients(layer, images))
    torch.testing.assert_close(*results, rtol=0, atol=0)


def test_an_error_on_any_thread_is_raised(threads):
    threads(2)
    assert in_parallel(lambda number: -number, range(9)) == [-number for number in range(9)]
    with pytest.raises(ZeroDivisionError):
        in_parallel(lambda number: 1 / number, [3, 2, 1, 0])


@pytest.mark.parametrize("frozen", [0, 4, 5])
def test_frozen_stages_follow_their_weights_and_the_rest_learn(frozen):
    plain, images = ResNet("resnet18", [1, 2]), torch.randn(5, 3, 45, 38)
    fast = accelerated(plain)
    for network in (plain, fast):
        for part in list(network.children())[:frozen]:
            part.eval().requires_grad_(False)
        network(images)
        network.conv1.weight.data.neg_()
    assert_close(maps := fast(images), plain(images))
    assert [each.requires_grad for each in maps] == [frozen < 4, frozen < 5]
    assert_close([fast.bn1.running_var], [plain.bn1.running_var])


@pytest.mark.filterwarnings("ignore")
def test_a_trace_holds_torchs_own_operations():
    plain, images = ResNet("resnet18", [1]).eval().requires_grad_(False), torch.rand(2, 3, 16, 16)
    traced = torch.jit.trace(accelerated(plain), images, strict=False)
    assert_close(traced(1 - images), plain(1 - images))


def test_doubles_and_empty_batches_are_left_to_torch():
    plain, images = nn.Conv2d(64, 64, 3, padding=1).double(), torch.rand(4, 64, 8, 8).double()
    assert torch.equal(accelerated(plain)(images), plain(images))
    assert accelerated(plain).float()(torch.zeros(0, 64, 8, 8)).shape == (0, 64, 8, 8)
