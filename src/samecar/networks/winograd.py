"""3 x 3 convolution with a quarter of the multiplications, for CPUs without fast bf16.

This is F(4 x 4, 3 x 3) of Lavin and Gray, "Fast Algorithms for Convolutional Neural Networks"
(CVPR 2016), which torch's CPU back end lacks. Cutting an image into transformed tiles and
joining them again are each other's transpose, so each is the other's gradient, to any order.
"""

from typing import Any

import numba
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from samecar.arrays import Floats

TILE, STEP = 6, 4

_INPUT = np.array(
    [
        [4, 0, -5, 0, 1, 0],
        [0, -4, -4, 1, 1, 0],
        [0, 4, -4, -1, 1, 0],
        [0, -2, -1, 2, 1, 0],
        [0, 2, -1, -2, 1, 0],
        [0, 4, 0, -5, 0, 1],
    ],
    dtype=np.float32,
)
# A tile's result is its middle 4 x 4, hence the border of zeros.
_OUTPUT = np.array(
    [
        [0, 1, 0, 0, 0, 0],
        [0, 1, 1, 1, 1, 0],
        [0, 1, -1, 1, -1, 0],
        [0, 1, 2, 4, 8, 0],
        [0, 1, -2, 4, -8, 0],
        [0, 0, 0, 0, 1, 0],
    ],
    dtype=np.float32,
)
_KERNEL = torch.tensor([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]])
_KERNEL_2D = torch.kron(_KERNEL / 24, _KERNEL / 24)

# Below these, transforming the tiles or the kernel costs more than it saves.
_FEWEST_CHANNELS = 64
_FEWEST_TILES = 32


@numba.njit(cache=True, fastmath=True, inline="always")
def _mix(weights: Floats, rows: Floats, out: Floats) -> None:
    a, b, c, d, e, f = weights[0], weights[1], weights[2], weights[3], weights[4], weights[5]
    for i in range(len(out)):
        out[i] = (
            a * rows[0, i] + b * rows[1, i] + c * rows[2, i]
            + d * rows[3, i] + e * rows[4, i] + f * rows[5, i]
        )  # fmt: skip


@numba.njit(cache=True, fastmath=True, parallel=True)
def _cut(images: Floats, matrix: Floats, zeros: int, tiles: Floats) -> None:
    count, height, width, channels = images.shape
    for n in numba.prange(count):
        band = np.zeros((TILE, (tiles.shape[4] * STEP + 2) * channels), np.float32)
        mixed = np.empty(band.shape[1], np.float32)
        columns = mixed.reshape(-1, channels)
        for down in range(tiles.shape[3]):
            for i in range(TILE):
                y = down * STEP + i - zeros
                line = band[i, zeros * channels : (width + zeros) * channels]
                if 0 <= y < height:
                    source = images[n, y].reshape(-1)
                    for k in range(len(line)):
                        line[k] = source[k]
                else:
                    line[:] = 0
            for i in range(TILE):
                _mix(matrix[i], band, mixed)
                for across in range(tiles.shape[4]):
                    for j in range(TILE):
                        _mix(matrix[j], columns[across * STEP :], tiles[i, j, n, down, across])


@numba.njit(cache=True, fastmath=True, inline="always")
def _add(source: Floats, out: Floats) -> None:
    for k in range(len(out)):
        out[k] += source[k]


@numba.njit(cache=True, fastmath=True, parallel=True)
def _join(tiles: Floats, transposed: Floats, zeros: int, images: Floats) -> None:
    count, height, _, channels = images.shape
    used = [k for k in range(TILE) if transposed[k].any()]
    for n in numba.prange(count):
        images[n] = 0
        band = np.empty((TILE, tiles.shape[4] * STEP + 2, channels), np.float32)
        row = np.empty((TILE, channels), np.float32)
        mixed = np.empty(band[0].size, np.float32)
        for down in range(tiles.shape[3]):
            band[:] = 0
            for i in range(TILE):
                for across in range(tiles.shape[4]):
                    for j in range(TILE):
                        source, line = tiles[i, j, n, down, across], row[j]
                        for k in range(channels):
                            line[k] = source[k]
                    for j in used:
                        _mix(transposed[j], row, mixed[:channels])
                        _add(mixed, band[i, across * STEP + j])
            for i in used:
                y = down * STEP + i - zeros
                if 0 <= y < height:
                    _mix(transposed[i], band.reshape(TILE, -1), mixed)
                    _add(mixed[zeros * channels :], images[n, y].reshape(-1))


def _grid(shape: tuple[int, ...], zeros: int) -> tuple[int, ...]:
    return shape[0], *(-(-(side + 2 * zeros - 2) // STEP) for side in shape[1:3])


class _Cut(torch.autograd.Function):
    """N x H x W x C images, with a border of 0 or 1 `zeros`, to 36 x tiles x C."""

    @staticmethod
    def forward(ctx: Any, images: Tensor, matrix: Floats, zeros: int) -> Tensor:
        ctx.arguments = matrix, zeros, images.shape
        tiles = images.new_empty(TILE, TILE, *_grid(images.shape, zeros), images.shape[3])
        _cut(images.detach().contiguous().numpy(), matrix, zeros, tiles.numpy())
        return tiles.view(TILE * TILE, -1, images.shape[3])

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return _Join.apply(gradient, *ctx.arguments), None, None


class _Join(torch.autograd.Function):
    """The transpose of `_Cut`."""

    @staticmethod
    def forward(
        ctx: Any, tiles: Tensor, matrix: Floats, zeros: int, shape: tuple[int, ...]
    ) -> Tensor:
        ctx.arguments = matrix, zeros
        images = tiles.new_empty(shape)
        laid_out = tiles.detach().contiguous().view(TILE, TILE, *_grid(shape, zeros), shape[3])
        _join(laid_out.numpy(), matrix.T.copy(), zeros, images.numpy())
        return images

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None, None]:
        return _Cut.apply(gradient, *ctx.arguments), None, None, None


class WinogradConv2d(nn.Conv2d):
    """A convolution with the weights and results of `nn.Conv2d`, to rounding."""

    fixed_kernel: Tensor | None = None

    def kernel(self) -> Tensor:
        """The weights, transformed to 36 x inputs x outputs."""
        transformed = _KERNEL_2D @ self.weight.permute(2, 3, 1, 0).reshape(9, -1)
        return transformed.view(-1, self.in_channels, self.out_channels)

    def forward(self, input: Tensor) -> Tensor:
        if not input.is_cpu or input[:, 0].numel() < _FEWEST_TILES * STEP**2:
            return super().forward(input)
        zeros = int(self.padding_mode == "zeros")
        padded = input if zeros else F.pad(input, (1,) * 4, self.padding_mode)
        kernel = self.kernel() if self.fixed_kernel is None else self.fixed_kernel
        products = _Cut.apply(padded.permute(0, 2, 3, 1), _INPUT, zeros) @ kernel
        shape = len(input), *input.shape[2:], self.out_channels
        result = _Join.apply(products, _OUTPUT, 1, shape)
        if self.bias is not None:
            result += self.bias
        return result.permute(0, 3, 1, 2)


def accelerate(network: nn.Module, *, fixed: bool = False) -> None:
    """Switch the convolutions that gain from it. `fixed` promises that the weights are final."""
    for layer in network.modules():
        if (
            type(layer) in (nn.Conv2d, WinogradConv2d)
            and isinstance(layer, nn.Conv2d)
            and (layer.kernel_size, layer.padding) == ((3, 3), (1, 1))
            and (layer.stride, layer.dilation, layer.groups) == ((1, 1), (1, 1), 1)
            and min(layer.in_channels, layer.out_channels) >= _FEWEST_CHANNELS
        ):
            layer.__class__ = WinogradConv2d
            assert isinstance(layer, WinogradConv2d)
            layer.fixed_kernel = layer.kernel().detach() if fixed else None
