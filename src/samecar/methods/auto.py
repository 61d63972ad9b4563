"""The default method: whatever measures best per minute.

Plain self-training groups vehicles by the side that is seen. This whitens the camera and the view
out of the features before it clusters them, and then pulls each cluster's cameras together.
"""

import copy
from functools import partial

import numpy as np
import torch
from pydantic import Field
from torch import Tensor
from torch.optim.swa_utils import update_bn

from samecar.arrays import Floats, Ints, unit_rows
from samecar.data.sampling import Sampler
from samecar.data.subset import Subset
from samecar.losses.memory import ProxyMemory
from samecar.methods.job import Job
from samecar.methods.method import Method
from samecar.methods.settings import ON_A_GPU, Settings, Training
from samecar.neighbours.grouping import group
from samecar.networks.architecture import Architecture
from samecar.networks.embedder import Embedder

_BATCHES_FOR_STATISTICS, _IMAGES_EACH = 4, 64


class AutoSettings(Settings):
    """`teacher` is the share of the teacher's weights that stays at each step."""

    network: Architecture = Architecture(
        stages={1: 0.6, 2: 0.7, 3: 1, 4: 1}, stripes=2, colour=1, projection=512
    )
    training: Training = Training(rounds=6, steps=95, rate=0.0005)
    teacher: float = Field(0.96, ge=0, lt=1)
    camera_loss: float = Field(0.5, ge=0)


class Auto(Method):
    """A slow-moving teacher makes the clusters, and is the result."""

    settings_class = AutoSettings
    presets = {"cpu": {}, "gpu": ON_A_GPU | {"teacher": 0.99, "training.rate": 0.00035}}

    def __init__(self, job: Job, images: Subset, plan: Training) -> None:
        super().__init__(job, images, plan)
        assert isinstance(job.settings, AutoSettings)
        self.settings = job.settings
        self.teacher = copy.deepcopy(self.network).requires_grad_(False)
        # BatchNorm's statistics are still those of ImageNet, or of the source.
        sample = images.sample(_BATCHES_FOR_STATISTICS * _IMAGES_EACH).pixels(slice(None))
        batches = np.array_split(sample, -(-len(sample) // _IMAGES_EACH))
        update_bn(map(self.hardware.images, batches), self.teacher)
        self.network.load_state_dict(self.teacher.eval().state_dict())

    @property
    def result(self) -> Embedder:
        return self.teacher

    def cluster(self, embeddings: Floats, progress: float) -> Ints:
        """Each clustering improves the whitening, which improves the next clustering."""
        features = self.with_colours(embeddings)
        if not progress:
            self.whiten(features, self._group(features))
        labels = self._group(self.teacher.projection(self.tensor(features)).cpu().numpy())
        self.whiten(features, labels)
        return labels

    def _group(self, features: Floats) -> Ints:
        centred = self.cues.centre(unit_rows(features))
        return self.clusterer.sound(
            partial(group, centred, self.images.cameras, self.images.tracks)
        )

    def make_memory(self, embeddings: Floats, cameras: Ints | None = None) -> ProxyMemory:
        return super().make_memory(embeddings, self.cues.places)

    def make_sampler(self) -> Sampler:
        return Sampler(self.labels, self.cues.places, balance=0.5)

    def losses(self, embeddings: Tensor, rows: Ints) -> dict[str, Tensor]:
        within_camera = self.settings.camera_loss * self.memory.camera_loss(embeddings, rows)
        return super().losses(embeddings, rows) | {"camera_loss": within_camera}

    @torch.no_grad()
    def after_step(self) -> None:
        for part in ("backbone", "neck"):
            learnt = self.network.get_submodule(part).state_dict()
            for name, value in self.teacher.get_submodule(part).state_dict().items():
                if value.is_floating_point():
                    value.lerp_(learnt[name], 1 - self.settings.teacher)
