"""CycleGAN (Zhu et al., ICCV 2017): least-squares, cycle and identity losses, and a pool."""

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional as F

from samecar.data.subset import Subset
from samecar.engine.devices import Devices
from samecar.engine.learner import Learner, Losses, descend
from samecar.engine.schedules import late_decay
from samecar.losses.feature_matching import FeatureMatching
from samecar.networks.embedder import Embedder
from samecar.networks.translators import Discriminator, Generator, ProjectedDiscriminator
from samecar.settings import Section
from samecar.style.image_pool import ImagePool


class Style(Section):
    """The defaults suit a CPU. Training resizes an image to `load`, and cuts a `patch` from it."""

    width: int = Field(16, ge=4)
    blocks: int = Field(3, ge=1)
    light: bool = True
    projected: bool = True
    load: int = Field(128, ge=32)
    patch: int = Field(128, ge=32, multiple_of=4)
    batch: int = Field(1, ge=1)
    rounds: int = Field(8, ge=1)
    steps: int = Field(250, ge=1)
    rate: float = Field(0.001, gt=0)
    cycle: float = Field(4.0, ge=0)
    identity: float = Field(1.0, ge=0)
    matching: float = Field(2.0, ge=0)


class Domain(nn.Module):
    """One side's images, the generator that draws in their style, and its discriminator."""

    def __init__(self, images: Subset, style: Style, backbone: Embedder | None) -> None:
        super().__init__()
        self.images = images
        self.generator = Generator(style.width, style.blocks, style.light)
        self.discriminator = (
            ProjectedDiscriminator(backbone, 4 * style.width)
            if backbone
            else Discriminator(style.width)
        )
        self.matching = FeatureMatching(sum(backbone.widths) if backbone else 0)
        self.pool = ImagePool(style.patch)

    def discriminate(self, images: Tensor, devices: Devices) -> tuple[Tensor, Tensor]:
        """Return any mean features, and the scores."""
        rows, width = devices.forward(self.discriminator, images).flatten(1), len(self.matching.gap)
        return rows[:, :width], rows[:, width:]


class CycleGAN(Learner):
    """Learns to draw source images as the target's cameras would see them, and the reverse.

    With a `backbone`, the discriminators see its features, and not the pixels.
    """

    def __init__(
        self,
        source: Subset,
        target: Subset,
        style: Style,
        devices: Devices,
        seed: int,
        backbone: Embedder | None = None,
    ) -> None:
        super().__init__()
        torch.manual_seed(seed)
        self.style, self.devices = style, devices
        self.rounds, self.steps = style.rounds, style.steps
        backbone = backbone and devices.hardware.for_inference(backbone)
        self.source, self.target = Domain(source, style, backbone), Domain(target, style, backbone)
        devices.hardware.prepare(self)
        self.optimisers = [
            torch.optim.Adam(self.parameters(), style.rate, (0.5, 0.999), fused=True)
        ]

    def rate(self, progress: float) -> float:
        return late_decay(progress)

    def step(self, random: np.random.Generator) -> Losses:
        source, target = (self.patches(side.images, random) for side in (self.source, self.target))
        one_way = self._learn(self.source, self.target, source, target, random)
        other_way = self._learn(self.target, self.source, target, source, random)
        return {name: loss + other_way[name] for name, loss in one_way.items()}

    def _learn(
        self, home: Domain, away: Domain, ours: Tensor, theirs: Tensor, random: np.random.Generator
    ) -> Losses:
        """Take the gradients of all the losses of the way from `home` to `away`."""
        run = self.devices.forward
        translated, kept = run(away.generator, torch.cat([ours, theirs])).chunk(2)
        away.discriminator.requires_grad_(False)
        features, fooled = away.discriminate(translated, self.devices)
        away.discriminator.requires_grad_(True)
        shown = torch.cat([theirs, away.pool.exchange(translated, random)])
        (real_features, _), (real, fake) = (
            each.chunk(2) for each in away.discriminate(shown, self.devices)
        )
        return descend(
            {
                "generator_loss": (fooled - 1).square().mean(),
                "matching_loss": self.style.matching * away.matching(features, real_features),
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
        return (generator(2 * images - 1) + 1) / 2
