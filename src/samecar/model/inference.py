"""The one embedding loop, which stored models and training both use."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from samecar import kernels
from samecar.arrays import Floats, Pixels
from samecar.model.weights import weights_of
from samecar.networks.architecture import Architecture

if TYPE_CHECKING:
    from samecar.networks.embedder import Embedder
    from samecar.networks.hardware import Hardware

Encoder = Callable[[Pixels], Floats]
"""From any number of square crops, N x size x size x 3 bytes, to one row for each."""


def runs_on_kernels(design: Architecture) -> bool:
    """Whether a CPU embeds with this architecture without PyTorch."""
    return design.is_standard and kernels.are_enabled()


def encoder_for(network: "Embedder", hardware: "Hardware", *, head: bool = True) -> Encoder:
    """Snapshot a network for inference. Without `head`, rows are `Embedder.features`."""
    if hardware.device.type == "cpu" and runs_on_kernels(network.design):
        from samecar.model.fused_encoder import FusedEncoder

        mean, std = (each.cpu().numpy().ravel() for each in (network.mean, network.std))
        return FusedEncoder(network.design, weights_of(network), mean, std, head)
    frozen = hardware.for_inference(network)
    return partial(hardware.apply, frozen if head else frozen.features)
