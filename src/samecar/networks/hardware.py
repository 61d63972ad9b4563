"""The fastest way to run a network on the device at hand."""

import copy
import ctypes
import os
import platform
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from samecar.arrays import Floats, Pixels
from samecar.errors import InputError
from samecar.networks.folding import fold
from samecar.tensors import send

Network = TypeVar("Network", bound=nn.Module)

# Pixels in a batch at inference. On a CPU, the last stage then has a whole group of Winograd tiles.
_CPU_BATCH_PIXELS = 48 * 128 * 128
_GPU_BATCH_PIXELS = 128 * 256 * 256


@dataclass(frozen=True)
class Hardware:
    """A device, and whether bf16 is faster than fp32 on it."""

    device: torch.device
    bf16: bool

    @classmethod
    def of(cls, device: torch.device | str | None = None) -> "Hardware":
        """Describe a device such as "cpu", "cuda:1" or "mps", or else the best one here.

        The variable SAMECAR_PRECISION, as fp32 or bf16, overrides the choice of precision.
        """
        device = _best_device() if device in (None, "auto") else _usable(device)
        if forced := os.getenv("SAMECAR_PRECISION"):
            if forced not in ("fp32", "bf16"):
                raise InputError(f"SAMECAR_PRECISION must be fp32 or bf16, not {forced}.")
            return cls(device, forced == "bf16")
        if device.type == "cuda":
            return cls(device, torch.cuda.get_device_capability(device) >= (8, 0))
        # Without its own instructions, bf16 is emulated and several times slower.
        return cls(device, device.type == "cpu" and torch.cpu._is_avx512_bf16_supported())

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.bf16)

    def prepare(self, network: Network, *, fixed: bool = False) -> Network:
        """Move the network here and switch it, in place, to the faster kernels."""
        if self.device.type == "cpu":
            _keep_freed_memory()
            if not self.bf16:
                from samecar.networks import stem, winograd

                _share_threads()
                winograd.accelerate(network, fixed=fixed)
                stem.accelerate(network)
        return network.to(self.device)

    def for_inference(self, network: Network) -> Network:
        """Return a copy that is faster still, and cannot be trained or saved."""
        network = copy.deepcopy(network).eval().requires_grad_(False)
        fold(network)
        # Torch would otherwise lay the weights out like the images at each call.
        network.to(memory_format=torch.channels_last)
        return self.prepare(network, fixed=True)

    def images(self, pixels: Pixels) -> Tensor:
        """Turn N x H x W x 3 bytes into a network's input, with channels last in memory."""
        return send(np.array(pixels), self.device).permute(0, 3, 1, 2) / 255

    def batch_size(self, size: int) -> int:
        pixels = _CPU_BATCH_PIXELS if self.device.type == "cpu" else _GPU_BATCH_PIXELS
        return max(8, pixels // size**2)

    def apply(self, function: Callable[[Tensor], Tensor], pixels: Pixels) -> Floats:
        """Run a network over any number of images, in batches and without gradients."""
        step = self.batch_size(pixels.shape[1])
        with torch.inference_mode(), self.autocast():
            starts = range(0, max(len(pixels), 1), step)
            batches = (self.images(pixels[start : start + step]) for start in starts)
            return np.concatenate([function(batch).float().cpu().numpy() for batch in batches])


def _best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def _usable(name: torch.device | str) -> torch.device:
    best = _best_device()
    count = 0 if best.type == "cpu" else torch.accelerator.device_count()
    choices = ["cpu", *(f"{best.type}:{index}" for index in range(count))]
    text = str(name).strip().lower()
    if text not in (best.type, *choices):
        raise InputError(f"There is no device '{name}' here. Choose from: {', '.join(choices)}.")
    return torch.device(text)


def _share_threads() -> None:
    """Give numba as many threads as torch has. It would take every core, in each process."""
    import numba

    count = torch.get_num_threads()
    numba.set_num_threads(min(count, numba.config.NUMBA_NUM_THREADS))  # type: ignore[attr-defined]
    torch.set_num_threads(count)  # Starting numba's threads resets the OpenMP that both use.


def _keep_freed_memory() -> None:
    """Stop glibc from returning each large tensor to the system, only to fault it in again."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        libc = ctypes.CDLL(None)
        libc.mallopt(mmap_threshold, 256 << 20)
        libc.mallopt(trim_threshold, 1 << 30)
