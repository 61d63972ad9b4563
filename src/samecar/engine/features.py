"""A cache that keeps any crop from passing through the same weights twice."""

import numpy as np
import torch
from torch import Tensor

from samecar.arrays import Floats
from samecar.data.decoding import Decoded
from samecar.data.subset import Subset
from samecar.engine.devices import Devices
from samecar.networks.embedder import Embedder


class FeatureCache:
    """Holds `Embedder.features` for the latest weights and the latest set of images."""

    def __init__(self) -> None:
        self._weights: list[Tensor] = []
        self._decoded: Decoded | None = None

    def get(self, network: Embedder, images: Subset, devices: Devices) -> Floats:
        weights = [tensor.cpu() for tensor in trained_state(network)]
        if images.decoded is not self._decoded or not all(map(torch.equal, weights, self._weights)):
            self._weights, self._decoded = [each.clone() for each in weights], images.decoded
            count = len(images.decoded.crops)
            self._features = np.empty((count, sum(network.widths)), np.float32)
            self._is_known = np.zeros(count, bool)
        if len(missing := images.take(~self._is_known[images.rows])):
            self._features[missing.rows] = devices.embed(network, missing, head=False)
            self._is_known[missing.rows] = True
        return self._features[images.rows]


def trained_state(network: Embedder) -> list[Tensor]:
    """Return the weights and BatchNorm statistics that training steps change."""
    parts = (network.backbone, network.neck)
    tensors = (each for part in parts for each in (*part.parameters(), *part.buffers()))
    return [tensor for tensor in tensors if torch.is_floating_point(tensor)]
