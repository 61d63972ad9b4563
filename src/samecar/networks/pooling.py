"""From a stage's map to one row an image."""

from typing import Literal

from torch import Tensor

from samecar.networks.architecture import GEM_FLOOR
from samecar.networks.stripes import stripe_weights


def pool(stage: Tensor, kind: Literal["gem", "average"], stripes: int, taper: float = 0) -> Tensor:
    """Pool an N x C x H x W map in horizontal stripes, to N x (stripes x C).

    GeM is the generalised mean of Radenovic et al. (TPAMI 2019), with a power of 3.
    """
    height, width = map(int, stage.shape[2:])
    rows, columns = map(stage.new_tensor, stripe_weights(height, width, stripes, taper))
    values = (stage.relu().pow(3) if kind == "gem" else stage).permute(0, 2, 3, 1)
    # Sums, since autocast would round a matrix product to bf16.
    lines = (values * columns[:, None]).sum(2)
    means = (lines[:, None] * rows[:, :, None]).sum(2).flatten(1)
    return means.clamp(min=GEM_FLOOR**3).pow(1 / 3) if kind == "gem" else means
