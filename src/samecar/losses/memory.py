"""A memory of proxies to contrast embeddings with.

With one proxy a cluster, this is the memory of Cluster Contrast (Dai et al., ACCV 2022). A proxy
for each cluster and camera is the idea of CAP (Wang et al., AAAI 2021).
"""

import numpy as np
import torch
from pydantic import Field
from torch import Tensor
from torch.nn import functional as F

from samecar.arrays import Floats, Ints, unit_rows
from samecar.data.groups import group_means, members
from samecar.settings import Section
from samecar.tensors import send


class Contrast(Section):
    """`momentum` is the share of a proxy that stays at each update."""

    momentum: float = Field(0.2, ge=0, le=1)
    temperature: float = Field(0.05, gt=0)


class ProxyMemory:
    """Starts at the mean embedding of each cluster on each camera. `rows` index those images."""

    def __init__(
        self,
        embeddings: Floats,
        labels: Ints,
        cameras: Ints | None,
        settings: Contrast,
        device: torch.device,
    ) -> None:
        self.settings = settings
        pairs = np.column_stack([labels, np.zeros_like(labels) if cameras is None else cameras])
        proxy_of = np.full(len(labels), -1)
        owners, proxy_of[labels >= 0] = np.unique(pairs[labels >= 0], axis=0, return_inverse=True)
        self.proxies = send(unit_rows(group_means(embeddings, proxy_of)), device)
        self.cluster, self.camera = send(owners, device).unbind(1)
        self.proxy_of = proxy_of

    def cluster_loss(self, embeddings: Tensor, rows: Ints, negatives: int | None = None) -> Tensor:
        """The mean of -log softmax at each proxy of the image's cluster.

        The softmax is over all proxies, or over the cluster's own and the hardest `negatives`.
        """
        own = self.cluster[self._send(self.proxy_of[rows]), None] == self.cluster
        logits = self._logits(embeddings)
        if negatives is not None:
            hardest = logits.masked_fill(own, -torch.inf).topk(min(negatives, own.shape[1])).indices
            logits = logits.masked_fill(~own.scatter(1, hardest, True), -1e4)
        return -((logits.log_softmax(1) * own).sum(1) / own.sum(1)).mean()

    def camera_loss(self, embeddings: Tensor, rows: Ints) -> Tensor:
        """Cross-entropy among the proxies of the image's own camera."""
        proxy = self._send(self.proxy_of[rows])
        elsewhere = self.camera[proxy, None] != self.camera
        return F.cross_entropy(self._logits(embeddings).masked_fill(elsewhere, -torch.inf), proxy)

    @torch.no_grad()
    def update(self, embeddings: Tensor, rows: Ints) -> None:
        """Move each image's proxy towards it, one image after another. Call after `backward`."""
        proxies = self.proxy_of[rows]
        # Different proxies move at once, so a batch takes a few passes and not one an image.
        repeats = np.tril(proxies[:, None] == proxies, -1).sum(1)
        for batch in members(repeats):
            images, theirs = self._send(np.stack([batch, proxies[batch]]))
            moved = embeddings[images].lerp(self.proxies[theirs], self.settings.momentum)
            self.proxies[theirs] = F.normalize(moved)

    def _send(self, indices: Ints) -> Tensor:
        return send(indices, self.proxies.device)

    def _logits(self, embeddings: Tensor) -> Tensor:
        return embeddings @ self.proxies.T / self.settings.temperature
