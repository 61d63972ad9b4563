"""The meta step, Eq. 4 to 6 of the dual-level viewpoint paper."""

from collections.abc import Callable, Mapping

import torch
from torch import Tensor

Weights = Mapping[str, Tensor]


def look_ahead(
    loss: Tensor,
    weights: Weights,
    rate: float,
    *,
    second_order: bool,
    mean: Callable[[Tensor], Tensor] = lambda gradient: gradient,
) -> tuple[Tensor, Weights]:
    """Take one SGD step on `loss` to temporary weights, through which gradients flow back.

    The first result stands in for `loss` in the sum of Eq. 6. It has the same value and gradient,
    but reuses the gradient taken here, which saves a pass back through the network. `mean`
    averages a gradient over processes.
    """
    taken = torch.autograd.grad(loss, list(weights.values()), create_graph=second_order)
    gradients = dict(zip(weights, map(mean, taken), strict=True))
    tangent = torch.stack([(weights[k] * g.detach()).sum() for k, g in gradients.items()]).sum()
    temporary = {name: weights[name].sub(g, alpha=rate) for name, g in gradients.items()}
    return loss.detach() + (tangent - tangent.detach()), temporary
