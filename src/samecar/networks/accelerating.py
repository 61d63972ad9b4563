"""PyTorch layers that run on the CPU kernels, with the same weights and results to rounding."""

from collections.abc import Callable
from itertools import product, takewhile
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from samecar.arrays import Floats
from samecar.kernels.convnext import depthwise, depthwise_taps_gradient
from samecar.kernels.convolution import Convolution
from samecar.kernels.quantising import Packed
from samecar.kernels.simd import SIMD_WIDTH
from samecar.kernels.weight_gradient import correlate, transform
from samecar.networks.convnext import ConvNeXt, Depthwise
from samecar.networks.fused import FusedBackbone
from samecar.networks.fused_convnext import fuse_convnext
from samecar.networks.fused_resnet import fuse_resnet
from samecar.networks.openmp import in_parallel
from samecar.networks.pyramid import GrownPyramid
from samecar.networks.resnet import ResNet
from samecar.threads import shares, spans

FEWEST_PIXELS = 2500
"""For fewer pixels of output, laying the weights out takes longer than the kernels save."""
_IMAGES_A_JOB = 8


def accelerate(network: nn.Module) -> None:
    """Switch, in place, the layers that gain from the kernels."""
    for layer in network.modules():
        if type(layer) is ResNet and not any(type(m) is GrownPyramid for m in layer.modules()):
            layer.__class__ = _FastResNet
        elif type(layer) is ConvNeXt:
            layer.__class__ = _FastConvNeXt
        elif type(layer) is Depthwise:
            layer.__class__ = _FastDepthwise
        elif type(layer) is nn.Conv2d and _gains(layer):
            layer.__class__ = _FastConv2d


def _gains(layer: nn.Conv2d) -> bool:
    side, stride = layer.kernel_size[0], layer.stride[0]
    return (
        (layer.kernel_size, layer.stride) == ((side, side), (stride, stride))
        and (side % 2, layer.padding) == (1, (side // 2, side // 2))
        and (layer.dilation, layer.groups, layer.out_channels % SIMD_WIDTH) == ((1, 1), 1, 0)
        and layer.padding_mode == "zeros"
    )


def _suits(images: Tensor, stride: int) -> bool:
    # At inference the path must not depend on the batch, or an image's rounding would.
    fewest = 1 if torch.is_inference_mode_enabled() else FEWEST_PIXELS * stride**2
    return _can_run(images) and images[:, 0].numel() >= fewest


def _can_run(images: Tensor) -> bool:
    # A tracer cannot see into NumPy.
    is_traced = torch.jit.is_tracing() or torch.compiler.is_compiling()  # type: ignore[attr-defined]
    return not is_traced and images.is_cpu and images.dtype != torch.float64


class _FastResNet(ResNet):
    def first_maps(self, images: Tensor) -> list[Tensor]:
        return _fixed_maps(self, fuse_resnet, images) or super().first_maps(images)


class _FastConvNeXt(ConvNeXt):
    def first_maps(self, images: Tensor) -> list[Tensor]:
        return _fixed_maps(self, fuse_convnext, images) or super().first_maps(images)


def _fixed_maps(
    network: ResNet | ConvNeXt, fuse: Callable[..., FusedBackbone], images: Tensor
) -> list[Tensor]:
    """Run the first stages fused, as far as they neither learn nor gather statistics."""

    def is_fixed(part: nn.Module) -> bool:
        learns = torch.is_grad_enabled() and any(w.requires_grad for w in part.parameters())
        return not (learns or part.training)

    fixed = takewhile(is_fixed, network.children())
    count = sum(isinstance(part, nn.Sequential) for part in fixed)
    if count < 1 or images.requires_grad or not _suits(images, 4):
        return []
    weights = {name: tensor.numpy() for name, tensor in network.state_dict().items()}
    fused, inputs = fuse(network.layout[:count], weights), _array(images)
    parts = in_parallel(lambda span: list(fused(inputs[span])), _jobs(inputs))
    return [
        torch.cat([_tensor(batch) for part in parts for batch in part[stage]])
        for stage in range(count)
    ]


class _FastDepthwise(Depthwise):
    def forward(self, input: Tensor) -> Tensor:
        if not (_can_run(input) and input.numel()) or self.bias is None:
            return super().forward(input)
        return _ConvolveDepthwise.apply(input.float(), self.weight) + self.bias[:, None, None]


class _ConvolveDepthwise(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, images: Tensor, weight: Tensor) -> Tensor:
        ctx.save_for_backward(images, weight)
        return _convolve_depthwise(images, weight)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, ...]:
        images, weight = ctx.saved_tensors
        side = weight.shape[2]
        if torch.is_grad_enabled():
            shape = [1, 1], [side // 2] * 2, [1, 1], False, [0, 0], len(weight)
            backward = torch.ops.aten.convolution_backward
            return backward(gradient, images, weight, None, *shape, [True, True, False])[:2]
        inputs, outputs = _array(images), _array(gradient)
        # Fixed shares, so that the order of the sum does not depend on the number of threads.
        parts = in_parallel(
            lambda span: depthwise_taps_gradient(inputs[span], outputs[span], side),
            spans(len(inputs), _IMAGES_A_JOB),
        )
        of_weight = torch.from_numpy(np.sum(parts, axis=0)).permute(2, 0, 1)[:, None]
        return _convolve_depthwise(gradient, weight.flip(2, 3)), of_weight


def _convolve_depthwise(images: Tensor, weight: Tensor) -> Tensor:
    inputs, taps = _array(images), _array(weight.transpose(0, 1))[0]
    parts = in_parallel(lambda span: depthwise(inputs[span], taps), _jobs(inputs))
    return _tensor(np.concatenate(parts))


class _FastConv2d(nn.Conv2d):
    def forward(self, input: Tensor) -> Tensor:
        if not _suits(input, self.stride[0]):
            return super().forward(input)
        result = _Convolve.apply(input.float(), self.weight, self.stride[0])
        return result if self.bias is None else result + self.bias[:, None, None]


class _Convolve(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, images: Tensor, weight: Tensor, stride: int) -> Tensor:
        ctx.save_for_backward(images, weight)
        ctx.stride, ctx.dtype = stride, torch.bfloat16 if torch.is_autocast_enabled("cpu") else None
        return _convolve(images, weight, stride)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        (images, weight), (of_images, of_weight, _) = ctx.saved_tensors, ctx.needs_input_grad
        is_winograd = (weight.shape[2], ctx.stride, weight.shape[1] % SIMD_WIDTH) == (3, 1, 0)
        # Only PyTorch's own gradients can be differentiated again, as the meta step does.
        if not is_winograd or torch.is_grad_enabled():
            tensors = (each.to(ctx.dtype) for each in (gradient, images, weight))
            shape = [ctx.stride] * 2, [weight.shape[2] // 2] * 2, [1, 1], False, [0, 0], 1
            needs = [of_images, of_weight, False]
            return *torch.ops.aten.convolution_backward(*tensors, None, *shape, needs)[:2], None
        return (
            _convolve(gradient, weight.transpose(0, 1).flip(2, 3), 1) if of_images else None,
            _weight_gradient(_array(images), _array(gradient)) if of_weight else None,
            None,
        )


def _convolve(images: Tensor, weight: Tensor, stride: int) -> Tensor:
    convolution, inputs = Convolution(weight.numpy(force=True), None, stride), _array(images)
    shape = convolution.output_shape(inputs)
    out = torch.empty(shape[0], shape[3], *shape[1:3], memory_format=torch.channels_last)
    outputs = _array(out)
    jobs = _jobs(inputs)
    in_parallel(lambda span: convolution(inputs[span], out=outputs[span]), jobs)
    return out


def _weight_gradient(images: Floats, gradient: Floats) -> Tensor:
    def packed(values: Floats) -> list[Packed]:
        starts = range(0, values.shape[3], SIMD_WIDTH)
        return in_parallel(lambda c: transform(values, c, values is gradient), starts)

    rows, columns = packed(gradient), packed(images)
    out = torch.empty(gradient.shape[3], 3, 3, images.shape[3])
    taps, blocks = out.flatten(1, 2).numpy(), product(range(len(rows)), range(len(columns)))
    in_parallel(lambda at: correlate(rows[at[0]], columns[at[1]], taps, *at), blocks)
    return out.permute(0, 3, 1, 2)


def _jobs(images: Floats) -> list[slice]:
    return shares(len(images), _IMAGES_A_JOB, torch.get_num_threads())


def _array(images: Tensor) -> Floats:
    return images.detach().float().permute(0, 2, 3, 1).contiguous().numpy()


def _tensor(images: Floats) -> Tensor:
    return torch.from_numpy(images).permute(0, 3, 1, 2)
