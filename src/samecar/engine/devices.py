"""One process or many, with the same result.

Every process draws the same batch and embeds its share of it. The shares are joined, and
BatchNorm sees the whole batch, so neither losses nor statistics depend on the number of devices.
All of that is built on one sum that has gradients of any order, which the meta step needs and
DistributedDataParallel lacks.
"""

import atexit
import logging
import os
import time
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, TypeVar

import numpy as np
import torch
from lightning_fabric import Fabric
from lightning_fabric.plugins.environments.lightning import LightningEnvironment
from torch import Tensor
from torch.nn import functional as F
from torch.overrides import TorchFunctionMode

from samecar.arrays import Floats
from samecar.data.subset import Subset
from samecar.errors import InputError
from samecar.model.inference import encoder_for
from samecar.networks.embedder import Embedder
from samecar.networks.hardware import Hardware
from samecar.progress import with_progress

Value = TypeVar("Value")
Function = Callable[[Tensor], Tensor]

_IMAGES_A_READ = 384


class Devices:
    """The device of this process, and its link to the others that torchrun started.

    `device` is a name such as "cpu" or "cuda:1". By default it is the best one here.
    """

    def __init__(self, device: str | None = None) -> None:
        chosen = Hardware.of(device).device
        # Fabric would advise rounding fp32 products on a GPU, and whitening needs them exact.
        logging.getLogger("lightning_fabric.utilities.rank_zero").setLevel(logging.WARNING)
        self.count = int(os.getenv("WORLD_SIZE", "1"))
        here = int(os.getenv("LOCAL_WORLD_SIZE", "1"))
        strategy = "ddp" if self.count > 1 else "auto"
        # Left to guess, Fabric would take a lone process in a SLURM job for one of many.
        cluster = LightningEnvironment() if self.count == 1 else None
        if chosen.index is not None and here > 1:
            raise InputError(f"Under torchrun, give --device {chosen.type} with no number.")
        self.fabric = Fabric(
            accelerator=chosen.type,
            devices=here if chosen.index is None else [chosen.index],
            num_nodes=self.count // here,
            strategy=strategy,
            plugins=cluster,
        )
        self.fabric.launch()
        if self.count > 1:
            _pause_at_exit()
        self.hardware = Hardware.of(self.fabric.device)
        self.name = str(self.fabric.device)
        self.is_first = self.fabric.is_global_zero

    def broadcast(self, value: Value) -> Value:
        """Return the first process's value, once it has one."""
        return self.fabric.broadcast(value)

    def forward(self, network: Function, images: Tensor) -> Tensor:
        """Run a training batch, and return the whole result in fp32 on every process."""
        with self.hardware.autocast():
            if self.count == 1:
                return network(images).float()
            share = self.share(len(images))
            with _WholeBatchNorm(self):
                return self._join(network(images[share]).float(), share, len(images))

    def embed(self, network: Embedder, images: Subset, *, head: bool = True) -> Floats:
        """Embed the images as the stored model would. Without `head`, stop at the features."""
        encode = encoder_for(network, self.hardware, head=head)
        mine = images.take(np.arange(len(images))[self.share(len(images))])
        results = np.empty((len(mine), network.dimension if head else sum(network.widths)), "f")
        for start in with_progress(range(0, len(mine), _IMAGES_A_READ), "Embedding"):
            rows = slice(start, start + _IMAGES_A_READ)
            results[rows] = encode(mine.pixels(rows))
        return self.concatenate(results)

    def concatenate(self, mine: np.ndarray) -> np.ndarray:
        """Return all the processes' rows, in order."""
        if self.count == 1:
            return mine
        rank, rows = self.fabric.global_rank, torch.from_numpy(mine).to(self.hardware.device)
        counts = self._join(
            torch.tensor([len(mine)]).to(rows.device), slice(rank, rank + 1), self.count
        )
        start = int(counts[:rank].sum())
        return self._join(rows, slice(start, start + len(mine)), int(counts.sum())).cpu().numpy()

    def total(self, tensor: Tensor) -> Tensor:
        """Sum over the processes."""
        return tensor if self.count == 1 else _Sum.apply(tensor, self.fabric)

    def mean(self, tensor: Tensor) -> Tensor:
        return tensor if self.count == 1 else self.total(tensor) / self.count

    def average_gradients(self, weights: Iterable[Tensor]) -> None:
        if self.count > 1:
            gradients = [weight.grad for weight in weights if weight.grad is not None]
            means = self.mean(torch.cat([g.flatten() for g in gradients]))
            for gradient, mean in zip(
                gradients, means.split([g.numel() for g in gradients]), strict=True
            ):
                gradient.copy_(mean.view_as(gradient))

    def share(self, length: int) -> slice:
        """Return this process's part of so many rows."""
        rank = self.fabric.global_rank
        return slice(rank * length // self.count, (rank + 1) * length // self.count)

    def _join(self, mine: Tensor, share: slice, length: int) -> Tensor:
        padding = (0, 0) * (mine.ndim - 1) + (share.start, length - share.stop)
        return self.total(F.pad(mine, padding))


@cache
def _pause_at_exit() -> None:
    """Gloo's threads need the GIL to free their last tensors, and abort if Python is exiting."""
    atexit.register(time.sleep, 0.5)


class _Sum(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, tensor: Tensor, fabric: Fabric) -> Any:
        ctx.fabric = fabric
        copy = tensor.clone(memory_format=torch.contiguous_format)
        return fabric.all_reduce(copy, reduce_op="sum")

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return _Sum.apply(gradient, ctx.fabric), None


class _WholeBatchNorm(TorchFunctionMode):
    """Inside this, BatchNorm takes its statistics from all the processes' shares."""

    def __init__(self, devices: Devices) -> None:
        super().__init__()
        self.total = devices.total

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is F.batch_norm and kwargs["training"]:
            return self._normalise(*args, **kwargs)
        return func(*args, **kwargs or {})

    def _normalise(
        self, batch: Tensor, running_mean: Tensor, running_var: Tensor, **layer: Any
    ) -> Tensor:
        values = batch.float().movedim(1, -1)
        rows = values.reshape(-1, values.shape[-1])
        count = self.total(rows.new_tensor(len(rows)))
        mean = self.total(rows.sum(0)) / count
        variance = self.total((rows - mean).square().sum(0)) / count
        running_mean.lerp_(mean.detach(), layer["momentum"])
        running_var.lerp_(variance.detach() * count / (count - 1), layer["momentum"])
        scale = layer["weight"] * (variance + layer["eps"]).rsqrt()
        return ((values - mean) * scale + layer["bias"]).movedim(-1, 1).to(batch.dtype)
