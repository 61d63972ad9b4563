"""Choosing a device and a precision, and running PyTorch networks on them."""

import copy
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from samecar import kernels
from samecar.arrays import Floats, Pixels
from samecar.errors import InputError
from samecar.networks.gpus import has_nvidia_gpu
from samecar.progress import say
from samecar.tensors import send

Network = TypeVar("Network", bound=nn.Module)

# Pixels in a batch at inference.
_CPU_BATCH_PIXELS = 24 * 128 * 128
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

    def prepare(self, network: Network) -> Network:
        """Move the network to the device, and switch it in place to the faster kernels."""
        # AMX multiplies bf16 far faster than the kernels multiply integers.
        if self.device.type == "cpu" and kernels.are_enabled() and not _has_amx():
            from samecar.networks.accelerating import accelerate

            accelerate(network)
        return network.to(self.device)

    def for_inference(self, network: Network) -> Network:
        """Return a prepared copy, with frozen weights."""
        frozen = copy.deepcopy(network).eval().requires_grad_(False)
        # Images come with their channels last, and torch would lay the weights out so at each call.
        return self.prepare(frozen.to(memory_format=torch.channels_last))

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


def _has_amx() -> bool:
    return torch.cpu._is_amx_tile_supported()


@cache
def _best_device() -> torch.device:
    """Choose the GPU if it can be used, and say why not if there is one that cannot."""
    best = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    if has_nvidia_gpu() and (cause := _why_no_cuda()):
        say(f"This machine has an NVIDIA GPU, but {cause}. Using the CPU. See docs/installing.md.")
        return torch.device("cpu")
    return best


def _why_no_cuda() -> str | None:
    if torch.version.cuda is None:
        return f"PyTorch {torch.__version__} was built without CUDA"
    if not torch.cuda.is_available():
        return f"its driver does not run CUDA {torch.version.cuda}, which this PyTorch needs"
    oldest = min(int(re.sub(r"\D", "", name)) for name in torch.cuda.get_arch_list() or ["0"])
    major, minor = torch.cuda.get_device_capability(0)
    if 10 * major + minor < oldest:
        return f"it is too old for PyTorch {torch.__version__} with CUDA {torch.version.cuda}"
    return None


def _usable(name: torch.device | str) -> torch.device:
    best = _best_device()
    count = 0 if best.type == "cpu" else torch.accelerator.device_count()
    choices = ["cpu", *(f"{best.type}:{index}" for index in range(count))]
    text = str(name).strip().lower()
    if text not in (best.type, *choices):
        raise InputError(f"There is no device '{name}' here. Choose from: {', '.join(choices)}.")
    return torch.device(text)
