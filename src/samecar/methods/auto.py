"""The default method: whatever measures best per minute.

Plain self-training groups vehicles by the side that is seen. This takes the camera and the view
out of the features before it clusters them, and then pulls each cluster's cameras together.
"""

import copy

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from samecar.arrays import Floats, Ints
from samecar.data.cues import group_means
from samecar.data.sampling import Sampler, members
from samecar.data.subset import Subset
from samecar.losses.memory import ProxyMemory
from samecar.methods.job import Job
from samecar.methods.method import Method
from samecar.methods.settings import ON_A_GPU, Settings, Training
from samecar.networks.embedder import Embedder

_IMAGES_FOR_THE_NECK = 512


class AutoSettings(Settings):
    """`teacher` is the share of the teacher's weights that stays at each step."""

    teacher: float = Field(0.97, ge=0, lt=1)
    camera_loss: float = Field(0.5, ge=0)


class Auto(Method):
    """A slow-moving teacher makes the clusters, and is the result."""

    settings_class = AutoSettings
    presets = {"cpu": {}, "gpu": ON_A_GPU | {"teacher": 0.99}}

    def __init__(self, job: Job, images: Subset, plan: Training) -> None:
        super().__init__(job, images, plan)
        assert isinstance(job.settings, AutoSettings)
        self.settings = job.settings
        self._fit_neck()
        self.teacher = copy.deepcopy(self.network).eval().requires_grad_(False)
        self.cues = self.clusterer.cues
        self.first = job.embed(self.teacher, images)

    @property
    def result(self) -> Embedder:
        return self.teacher

    def embeddings(self, progress: float) -> Floats:
        return super().embeddings(progress) if progress else self.first

    def cluster(self, embeddings: Floats, progress: float) -> Ints:
        # The first features anchor the clusters until the teacher has learnt enough.
        anchor = np.float32(1 - progress) * self.cues.centre(self.first)
        features = np.hstack([self.clusterer.features(embeddings), anchor])
        tracks = self.images.tracks
        if tracks is None:
            return self.clusterer.labels(features)
        tracked = tracks >= 0
        features[tracked] = group_means(features, tracks)[tracks[tracked]]
        labels = self.clusterer.labels(features, tracks)
        return _whole_tracks(labels, tracks)

    def make_memory(self, embeddings: Floats, cameras: Ints | None = None) -> ProxyMemory:
        return super().make_memory(embeddings, self.cues.places)

    def make_sampler(self) -> Sampler:
        return Sampler(self.labels, self.cues.places, balance=0.5)

    def losses(self, embeddings: Tensor, rows: Ints) -> dict[str, Tensor]:
        within_camera = self.settings.camera_loss * self.memory.camera_loss(embeddings, rows)
        return super().losses(embeddings, rows) | {"camera_loss": within_camera}

    @torch.no_grad()
    def after_step(self) -> None:
        learnt = self.network.state_dict()
        for name, value in self.teacher.state_dict().items():
            if value.is_floating_point():
                value.lerp_(learnt[name], 1 - self.settings.teacher)

    def _fit_neck(self) -> None:
        network = self.hardware.for_inference(self.network)
        pooled = self.job.devices.embed(network.pooled, self.images.sample(_IMAGES_FOR_THE_NECK))
        self.network.neck.load_state_dict(
            {
                "running_mean": torch.from_numpy(pooled.mean(0)),
                "running_var": torch.from_numpy(pooled.var(0)),
            },
            strict=False,
        )


def _whole_tracks(labels: Ints, tracks: Ints) -> Ints:
    """Put each track in the cluster that most of it is in, or else in one of its own."""
    unused = labels.max() + 1
    for rows in members(tracks):
        votes = labels[rows][labels[rows] >= 0]
        if len(votes):
            labels[rows] = np.bincount(votes).argmax()
        elif len(rows) > 1:
            labels[rows], unused = unused, unused + 1
    return labels
