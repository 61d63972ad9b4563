"""CycleGAN (Zhu et al., ICCV 2017): least-squares, cycle and identity losses, and a pool."""

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional as F

from samecar.data.subset import Subset
from samecar.engine.devices import Devices
from samecar.engine.learner import Figures, Learner, descend
from samecar.engine.pace import Pace
from samecar.engine.schedules import late_decay
from samecar.networks.translators import Discriminator, Generator
from samecar.settings import Group

POOL_SIZE = 50


class Style(Group):
    """The defaults suit a CPU. Training resizes an image to `load`, and cuts a `patch` from it."""

    width: int = Field(16, ge=4)
    blocks: int = Field(3, ge=1)
    light: bool = True
    load: int = Field(128, ge=32)
    patch: int = Field(64, ge=32, multiple_of=4)
    batch: int = Field(4, ge=1)
    rounds: int = Field(10, ge=1)
    steps: int = Field(300, ge=1)
    rate: float = Field(0.0005, gt=0)
    cycle: float = Field(10.0, ge=0)
    identity: float = Field(5.0, ge=0)

    @property
    def pace(self) -> Pace:
        return Pace(self.rounds, self.steps)


class Pool(nn.Module):
    """Past translations, so that a discriminator does not chase only the latest generator."""

    images: Tensor
    filled: Tensor

    def __init__(self, side: int) -> None:
        super().__init__()
        self.register_buffer("images", torch.zeros(POOL_SIZE, 3, side, side))
        self.register_buffer("filled", torch.tensor(0))

    def exchange(self, new: Tensor, random: np.random.Generator) -> Tensor:
        """Fill the pool. Once it is full, swap each image for an old one half of the time."""
        shown = new.detach().clone()
        for row, image in enumerate(new.detach()):
            if self.filled < POOL_SIZE:
                self.images[self.filled] = image
                self.filled += 1
            elif random.random() < 0.5:
                place = int(random.integers(POOL_SIZE))
                shown[row] = self.images[place]
                self.images[place] = image
        return shown


class Domain(nn.Module):
    """One side's images, the generator that draws in their style, and the judge of that."""

    def __init__(self, images: Subset, style: Style) -> None:
        super().__init__()
        self.images = images
        self.generator = Generator(style.width, style.blocks, style.light)
        self.discriminator = Discriminator(style.width)
        self.pool = Pool(style.patch)


class CycleGAN(Learner):
    """Learns to draw source images as the target's cameras would see them, and the reverse."""

    def __init__(
        self, source: Subset, target: Subset, style: Style, devices: Devices, seed: int
    ) -> None:
        super().__init__()
        torch.manual_seed(seed)
        self.style, self.devices = style, devices
        self.source, self.target = Domain(source, style), Domain(target, style)
        devices.hardware.prepare(self)
        self.optimisers = [
            torch.optim.Adam(self.parameters(), style.rate, (0.5, 0.999), fused=True)
        ]

    def rate(self, progress: float) -> float:
        return late_decay(progress)

    def step(self, random: np.random.Generator) -> Figures:
        source, target = (self.patches(side.images, random) for side in (self.source, self.target))
        one_way = self._learn(self.source, self.target, source, target, random)
        other_way = self._learn(self.target, self.source, target, source, random)
        return {name: loss + other_way[name] for name, loss in one_way.items()}

    def _learn(
        self, home: Domain, away: Domain, ours: Tensor, theirs: Tensor, random: np.random.Generator
    ) -> Figures:
        """Take the gradients of all the losses of the way from `home` to `away`."""
        run = self.devices.forward
        translated, kept = run(away.generator, torch.cat([ours, theirs])).chunk(2)
        away.discriminator.requires_grad_(False)
        fooled = run(away.discriminator, translated)
        away.discriminator.requires_grad_(True)
        shown = torch.cat([theirs, away.pool.exchange(translated, random)])
        real, fake = run(away.discriminator, shown).chunk(2)
        return descend(
            {
                "generator_loss": (fooled - 1).square().mean(),
                "cycle_loss": self.style.cycle * F.l1_loss(run(home.generator, translated), ours),
                "identity_loss": self.style.identity * F.l1_loss(kept, theirs),
                "discriminator_loss": ((real - 1).square().mean() + fake.square().mean()) / 2,
            }
        )

    def patches(self, images: Subset, random: np.random.Generator) -> Tensor:
        """Draw a batch of random patches, half of them mirrored."""
        rows = random.integers(len(images), size=self.style.batch)
        batch = 2 * self.devices.hardware.images(images.pixels(rows)) - 1
        side, load = self.style.patch, max(self.style.load, self.style.patch)
        patches = []
        for image in F.interpolate(batch, load, mode="bilinear"):
            top, left = random.integers(load - side + 1, size=2)
            patch = image[:, top : top + side, left : left + side]
            patches.append(patch.flip(2) if random.random() < 0.5 else patch)
        return torch.stack(patches).contiguous(memory_format=torch.channels_last)

    def redraw(self, images: Tensor, *, back: bool = False) -> Tensor:
        """Translate whole images in 0 to 1 to the target's style, or `back` to the source's."""
        generator = (self.source if back else self.target).generator
        return (generator(2 * images - 1)[..., : images.shape[2], : images.shape[3]] + 1) / 2
