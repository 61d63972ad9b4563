"""A training step of one of auto's presets on the kernels, beside PyTorch at its best.

    python -m benchmarks.kernels [cpu | fast]

A step is the forward pass, the backward pass and fused Adam, with the preset's batch and frozen
stages. PyTorch has its channels last, bf16 where the CPU has it, and then torch.compile. Both have
malloc tuned as the commands tune it. To stand in for a CPU with only AVX2, set

    SAMECAR_PRECISION=fp32 ONEDNN_MAX_CPU_ISA=AVX2 ATEN_CPU_CAPABILITY=avx2
    NUMBA_CPU_NAME=znver3 NUMBA_CPU_FEATURES=+avx2,+fma
"""

import sys
from collections.abc import Callable
from statistics import median
from timeit import repeat

import torch
from torch.nn import functional as F

from benchmarks.isolated import clock
from samecar.cli.allocator import keep_freed_memory
from samecar.methods.auto import Auto, AutoSettings
from samecar.methods.trainer import freeze
from samecar.networks.embedder import Embedder
from samecar.networks.hardware import Hardware
from samecar.settings import resolve

SETTINGS = resolve(AutoSettings, Auto.presets[sys.argv[1] if sys.argv[1:] else "cpu"])
DESIGN, BATCH = SETTINGS.network, SETTINGS.training.vehicles * SETTINGS.training.views


def training_step(hardware: Hardware, prepare: Callable) -> Callable[[], None]:
    """Return a step of a new network, which `prepare` has made as fast as it can."""
    network = Embedder(DESIGN, mean=[0.5] * 3, std=[0.25] * 3).train()
    freeze(network.backbone, SETTINGS.training.frozen)
    forward = prepare(network)
    optimiser = torch.optim.Adam([w for w in network.parameters() if w.requires_grad], fused=True)
    images = torch.rand(BATCH, DESIGN.size, DESIGN.size, 3).permute(0, 3, 1, 2)
    proxies = torch.rand(sum(network.widths), 300)

    def step() -> None:
        optimiser.zero_grad()
        with hardware.autocast():
            embeddings = forward(images).float()
        F.cross_entropy(embeddings @ proxies, torch.arange(BATCH)).backward()
        optimiser.step()

    return step


def main() -> None:
    """Print each contender's median time."""
    keep_freed_memory()
    hardware, layout = Hardware.of("cpu"), torch.channels_last
    ways = {
        "samecar": hardware.prepare,
        "PyTorch": lambda network: network.to(memory_format=layout),
        "PyTorch, compiled": lambda network: torch.compile(network.to(memory_format=layout)),
    }
    print(f"bf16: {hardware.bf16}")
    ours = None
    for name, prepare in ways.items():
        step = training_step(hardware, prepare)
        seconds = median(repeat(step, timer=clock, number=1, repeat=8)[2:])
        ours = ours or seconds
        print(f"{name:20}{1000 * seconds:6.0f} ms{seconds / ours:6.2f} x ours", flush=True)


if __name__ == "__main__":
    main()
