"""A backbone with fixed weights on the CPU kernels, without PyTorch."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from samecar.arrays import Floats
from samecar.threads import spans

Layer = Callable[[Floats], Floats]
"""From a batch of H x W x C maps to another."""


class FusedStage(NamedTuple):
    """It takes as many maps at once as make `pixels` of input, so that they stay in the cache."""

    layers: list[Layer]
    pixels: int


@dataclass(frozen=True)
class FusedBackbone:
    """Each image passes the stem alone."""

    stem: list[Layer]
    stages: list[FusedStage]

    def __call__(self, images: Iterable[Floats]) -> Iterator[list[Floats]]:
        """From normalised H x W x 3 images, yield each stage's maps, in batches."""
        batches = [_through(self.stem, image[None]) for image in images]
        for layers, pixels in self.stages:
            if (count := pixels // batches[0][..., 0].size) > 1:
                batches = [np.concatenate(batches[span]) for span in spans(len(batches), count)]
            batches = [_through(layers, batch) for batch in batches]
            yield batches


def _through(layers: list[Layer], maps: Floats) -> Floats:
    for layer in layers:
        maps = layer(maps)
    return maps
