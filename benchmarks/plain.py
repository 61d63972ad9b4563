"""The baselines: what a careful person writes in plain fp32 PyTorch, on the same networks."""

import copy
from collections.abc import Callable, Iterator
from itertools import chain, count
from pathlib import Path

import torch
from PIL import Image
from torch import nn
from torch.nn import functional as F
from torch.utils.data import DataLoader, Dataset
from torchvision.transforms import v2

from samecar.networks.instance_norm import NormAndLeak
from samecar.networks.winograd import WinogradConv2d


class Files(Dataset):
    """Decodes and transforms an image each time that it is asked for."""

    def __init__(self, files: list[Path], size: int, *changes: v2.Transform) -> None:
        self.files = files
        as_floats = v2.ToImage(), v2.ToDtype(torch.float32, scale=True)
        self.transform = v2.Compose([v2.Resize((size, size)), *as_floats, *changes])

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, row: int) -> torch.Tensor:
        return self.transform(Image.open(self.files[row]).convert("RGB"))


def batches(images: Files, size: int) -> Iterator[torch.Tensor]:
    """Yield random batches for ever."""
    loader = DataLoader(images, size, shuffle=True, drop_last=True, num_workers=1)
    return chain.from_iterable(loader for _ in count())


def with_torchs_kernels(network: nn.Module) -> nn.Module:
    """Copy a network, and take our kernels out of the copy."""
    network = copy.deepcopy(network)
    for name, layer in list(network.named_modules()):
        if isinstance(layer, WinogradConv2d):
            layer.__class__ = nn.Conv2d
        elif isinstance(layer, NormAndLeak):
            network.set_submodule(name, _TorchsNormAndLeak(layer.slope))
    return network


class _TorchsNormAndLeak(NormAndLeak):
    def forward(self, images: torch.Tensor) -> torch.Tensor:
        normal = F.instance_norm(images)
        return normal if self.slope == 1 else F.leaky_relu(normal, self.slope, inplace=True)


def training_step(network: nn.Module, files: list[Path], size: int, batch: int) -> Callable:
    """Return a step of Adam on cross-entropy against a memory."""
    affine = v2.RandomAffine(0, (0.06, 0.06), (0.85, 1.1), 8, v2.InterpolationMode.BILINEAR)
    changes = v2.RandomHorizontalFlip(), affine, v2.ColorJitter(0.2), v2.RandomErasing()
    supply, memory = (
        batches(Files(files, size, *changes), batch),
        torch.rand(500, sum(network.widths)),
    )
    optimiser = torch.optim.Adam(weight for weight in network.parameters() if weight.requires_grad)

    def step() -> None:
        optimiser.zero_grad()
        F.cross_entropy(network(next(supply)) @ memory.T, torch.arange(batch)).backward()
        optimiser.step()

    return step


@torch.inference_mode()
def embed(network: nn.Module, files: list[Path], size: int) -> torch.Tensor:
    """Embed files through a DataLoader."""
    return torch.cat(
        [network(batch) for batch in DataLoader(Files(files, size), 64, num_workers=1)]
    )


def cycle_gan_step(networks: list[nn.Module], supplies: list[Iterator[torch.Tensor]]) -> Callable:
    """Return CycleGAN's step in the published order: the generators, then the discriminators."""
    g, f, d_y, d_x = networks
    judges = nn.ModuleList([d_x, d_y])
    drawing, judging = (torch.optim.Adam(m.parameters()) for m in (nn.ModuleList([g, f]), judges))

    def step() -> None:
        x, y = (2 * next(supply) - 1 for supply in supplies)
        as_y, as_x = g(x), f(y)
        judges.requires_grad_(False)
        drawing.zero_grad()
        loss = (d_y(as_y) - 1).square().mean() + (d_x(as_x) - 1).square().mean()
        loss += F.l1_loss(f(as_y), x) + F.l1_loss(g(as_x), y)
        (loss + F.l1_loss(g(y), y) + F.l1_loss(f(x), x)).backward()
        drawing.step()
        judges.requires_grad_(True)
        judging.zero_grad()
        for judge, real, fake in ((d_y, y, as_y), (d_x, x, as_x)):
            ((judge(real) - 1).square().mean() + judge(fake.detach()).square().mean()).backward()
        judging.step()

    return step
