"""`Embedder`'s forward pass for a standard backbone, on the CPU kernels and without PyTorch."""

import numpy as np

from samecar.arrays import Floats, Pixels, unit_rows
from samecar.kernels.convolution import Convolution
from samecar.kernels.pooling import normalise, stripe_means
from samecar.model.weights import Weights
from samecar.networks import convnext_layout, resnet_layout
from samecar.networks.architecture import GEM_FLOOR, Architecture
from samecar.networks.fused import FusedBackbone
from samecar.networks.fused_convnext import fuse_convnext
from samecar.networks.fused_resnet import fuse_resnet, scale_and_shift
from samecar.networks.stripes import stripe_weights
from samecar.threads import in_threads, shares, thread_count

_PASSES_A_JOB = 16


class FusedEncoder:
    """An image's row is the same to the last bit in any batch, and on any thread."""

    def __init__(
        self, design: Architecture, weights: Weights, mean: Floats, std: Floats, head: bool = True
    ) -> None:
        self.design = design
        self.flips = (False, True) if design.mirror else (False,)
        self.levels = ((np.arange(256) / 255 - mean[:, None]) / std[:, None]).astype(np.float32)
        self.backbone = _fuse(design, weights)
        self.neck = scale_and_shift(weights, "neck")
        self.projection = None
        if head and design.projection:
            matrix = weights["projection.weight"][:, :, None, None]
            self.projection = Convolution(matrix, weights["projection.bias"])

    def __call__(self, pixels: Pixels) -> Floats:
        if not len(pixels):
            return self(np.zeros((1, *pixels.shape[1:]), np.uint8))[:0]
        jobs = shares(len(pixels), _PASSES_A_JOB // len(self.flips), thread_count())
        parts = in_threads(lambda span: self._embed(np.array(pixels[span])), jobs, uses_blas=False)
        return np.concatenate(parts)

    def _embed(self, pixels: Pixels) -> Floats:
        images = (normalise(image, self.levels, flip) for image in pixels for flip in self.flips)
        (scale, shift), parts, start = self.neck, [], 0
        for stage, batches in enumerate(self.backbone(images), start=1):
            if weight := self.design.stages.get(stage):
                pooled = np.concatenate([self._pool(batch) for batch in batches])
                own = slice(start, start := start + pooled.shape[1])
                parts.append(weight * unit_rows(pooled * scale[own] + shift[own]))
        rows = unit_rows(np.hstack(parts))
        rows = unit_rows(rows.reshape(len(pixels), len(self.flips), -1).sum(axis=1))
        return unit_rows(self.projection(rows[:, None, None])[:, 0, 0]) if self.projection else rows

    def _pool(self, maps: Floats) -> Floats:
        is_gem = self.design.pooling == "gem"
        weights = stripe_weights(*maps.shape[1:3], self.design.stripes, self.design.taper)
        # GeM drops what is below zero, of which a ResNet has none.
        values = maps.clip(0) if is_gem and self.design.family in convnext_layout.SIZES else maps
        means = stripe_means(values, *weights, is_gem).reshape(len(maps), -1)
        return np.cbrt(means.clip(GEM_FLOOR**3)) if is_gem else means


def _fuse(design: Architecture, weights: Weights) -> FusedBackbone:
    own = {name.removeprefix("backbone."): array for name, array in weights.items()}
    family, count = design.family, max(design.stages)
    if family in convnext_layout.SIZES:
        return fuse_convnext(convnext_layout.stages(family, count), own)
    return fuse_resnet(resnet_layout.stages(family, count, design.last_stride), own)
