"""The soft labels of Eq. 2 to 4 in the cross-style paper, without ever building one."""

from torch import Tensor


def soft_label_loss(source: Tensor, target: Tensor, classes: Tensor, delta: Tensor) -> Tensor:
    """Cross-entropy over the logits of the `source` classes and the l `target` classes together.

    Each image's label has its `delta` on its source class, and (1 - delta) / l on each target
    class. With a delta of 1 this is Eq. 1.
    """
    log_total = source.logsumexp(1).logaddexp(target.logsumexp(1))
    own = source.gather(1, classes[:, None])[:, 0]
    return (log_total - delta * own - (1 - delta) * target.mean(1)).mean()
