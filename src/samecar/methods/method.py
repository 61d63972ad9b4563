"""Self-training on pseudo-labels: the base class of every method."""

from collections.abc import Mapping
from dataclasses import replace
from typing import ClassVar

import numpy as np
from numpy.random import Generator
from torch import Tensor

from samecar.arrays import Floats, Ints
from samecar.clustering.labeller import PseudoLabeller
from samecar.clustering.whitening import project
from samecar.data.sampling import Sampler
from samecar.data.subset import Subset
from samecar.engine.learner import Losses, Metrics
from samecar.losses.memory import ProxyMemory
from samecar.methods.job import Job
from samecar.methods.settings import ON_A_GPU, Preset, Settings, Training
from samecar.methods.trainer import Trainer
from samecar.settings import Layer

PRETRAINING_SHARE = 0.3


class Method(Trainer):
    """Each round embeds the images, clusters them, and contrasts batches with the clusters.

    Given images whose vehicles are known, it trains on those in place of clusters.
    """

    settings_class: ClassVar[type[Settings]] = Settings
    presets: ClassVar[Mapping[Preset, Layer]] = {"cpu": {}, "gpu": ON_A_GPU}
    needs_source: ClassVar[bool] = False
    takes_boxes: ClassVar[bool] = False
    unread: ClassVar[Mapping[str, tuple[str, ...]]] = {}
    """By stage, the settings that cannot affect it. Rows of a study that differ only in those
    share the stage. A subclass does not inherit this."""

    memory: ProxyMemory

    @classmethod
    def supervised(cls, job: Job, images: Subset, plan: Training) -> Trainer:
        """Return how this method learns from labelled images."""
        return cls(job, images, plan)

    @classmethod
    def pretrain(cls, job: Job) -> None:
        """Do all that comes before adapting to the target."""
        if job.source is not None and job.settings.pretraining.rounds:
            trainer = cls.supervised(job, job.source, job.settings.pretraining)
            job.train("Pre-training", trainer, PRETRAINING_SHARE)

    @classmethod
    def adapt(cls, job: Job) -> None:
        job.train("Adapting", cls(job, job.target, job.settings.training))

    @classmethod
    def refit(cls, job: Job) -> None:
        """Label the whole target with the trained network, and fit only the whitening again.

        Crops that training never saw show best how a new vehicle's features vary.
        """
        method = cls(job, job.target, job.settings.training.model_copy(update={"rounds": 0}))
        method.start_round(1, np.random.default_rng(job.settings.seed))
        method.finish()
        job.network.projection.load_state_dict(method.result.projection.state_dict())

    @classmethod
    def departures(cls, settings: Settings) -> list[str]:
        """Say where the `paper` preset still differs from the paper."""
        return []

    def start_round(self, progress: float, random: Generator) -> Metrics:
        embeddings = self.job.embed(self.result, self.images)
        if self.images.vehicles is not None:
            self.labels = self.images.vehicles
        else:
            # Unlike machines may round differently, and all must draw the same batches.
            self.labels = self.job.devices.broadcast(self.cluster(embeddings, progress))
            if self.result.design.projection:
                self.refit_projection(embeddings)
        self.memory = self.make_memory(embeddings)
        self.sampler = self.make_sampler()
        clusters = len(np.unique(self.labels[self.labels >= 0]))
        return {"clusters": clusters, "unclustered": int((self.labels < 0).sum())}

    def cluster(self, embeddings: Floats, progress: float) -> Ints:
        """Return the pseudo-labels. A network with a projection is clustered after whitening."""
        labeller = self.make_labeller(progress)
        if self.result.design.projection:
            features = self.job.with_colours(self.result, embeddings, self.images)
            layer = self.result.projection
            if not self.reuses_whitening(progress):
                rough = replace(labeller, bridges=False).fit_predict(features, self.metadata)
                layer = self.whitening(features, rough)
            embeddings = project(layer, features)
        return labeller.fit_predict(embeddings, self.metadata)

    def reuses_whitening(self, progress: float) -> bool:
        """Whether to cluster under the last round's whitening, or else one from rough clusters."""
        return progress > 0

    def make_labeller(self, progress: float) -> PseudoLabeller:
        settings = self.job.settings
        colour = 0 if settings.network.projection else settings.colour
        return PseudoLabeller(settings.clustering, settings.centring, colour, strict=True)

    def make_memory(self, embeddings: Floats, cameras: Ints | None = None) -> ProxyMemory:
        settings = self.job.settings.memory
        return ProxyMemory(embeddings, self.labels, cameras, settings, self.hardware.device)

    def make_sampler(self) -> Sampler:
        return Sampler(self.labels)

    def losses(self, embeddings: Tensor, rows: Ints) -> Losses:
        return {"cluster_loss": self.memory.cluster_loss(embeddings, rows)}

    def remember(self, embeddings: Tensor, rows: Ints) -> None:
        self.memory.update(embeddings, rows)
