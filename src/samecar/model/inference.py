"""The one embedding loop, which stored models and training both use."""

from collections.abc import Callable
from functools import partial

from samecar.arrays import Floats, Pixels
from samecar.networks.embedder import Embedder
from samecar.networks.hardware import Hardware

Encoder = Callable[[Pixels], Floats]
"""From any number of square crops, N x size x size x 3 bytes, to one row for each."""


def encoder_for(network: Embedder, hardware: Hardware, *, head: bool = True) -> Encoder:
    """Snapshot a network for inference. Without `head`, rows are `Embedder.features`."""
    frozen = hardware.for_inference(network)
    return partial(hardware.apply, frozen if head else frozen.features)
