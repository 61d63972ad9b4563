"""What all training of an embedding network has in common."""

import copy
from abc import abstractmethod
from functools import cached_property

import numpy as np
from numpy.random import Generator
from torch import Tensor, nn
from torch.optim.swa_utils import update_bn

from samecar.arrays import Floats, Ints, Pixels
from samecar.clustering.metadata import Metadata
from samecar.data.sampling import Sampler
from samecar.data.subset import Subset
from samecar.engine.learner import Losses, descend
from samecar.engine.schedules import SCHEDULES, warm_up
from samecar.methods.job import EmbeddingLearner, Job
from samecar.methods.settings import Training
from samecar.tensors import send

_BATCHES_FOR_STATISTICS, _IMAGES_EACH = 4, 64


class Trainer(EmbeddingLearner):
    """Each step draws a batch from `sampler`, augments and embeds it, and minimises `losses`."""

    sampler: Sampler
    labels: Ints

    def __init__(self, job: Job, images: Subset, plan: Training) -> None:
        super().__init__()
        self.job, self.images, self.plan = job, images, plan
        self.rounds = plan.rounds
        self.steps = plan.steps or -(-len(images) // (plan.vehicles * plan.views))
        self.hardware = job.devices.hardware
        self.network = self.hardware.prepare(job.network).train()
        _freeze(self.network.backbone, plan.frozen)
        weights = [weight for weight in self.network.parameters() if weight.requires_grad]
        self.optimisers = [plan.optimiser_for(weights)]
        # Centroids and class means must lie in the space that training batches will see.
        self._fit_batch_norm()

    @cached_property
    def metadata(self) -> Metadata:
        return self.job.metadata(self.images, yaws=self.job.settings.yaws)

    @abstractmethod
    def losses(self, embeddings: Tensor, rows: Ints) -> Losses:
        """Return each weighted term of the loss, for these rows of the images."""

    def remember(self, embeddings: Tensor, rows: Ints) -> None:
        """See the batch's embeddings once their gradients have been taken."""

    def step(self, random: Generator) -> Losses:
        rows = self.sampler.draw(self.plan.vehicles, self.plan.views, random)
        embeddings = self.job.devices.forward(self.network, self.batch(rows, random))
        losses = descend(self.losses(embeddings, rows))
        self.remember(embeddings, rows)
        return losses

    def finish(self) -> None:
        if self.result.design.projection:
            self.refit_projection(self.job.embed(self.result, self.images))

    def refit_projection(self, embeddings: Floats) -> None:
        """Fit the result's whitening to the current labels."""
        features = self.job.with_colours(self.result, embeddings, self.images)
        self.result.projection.load_state_dict(self.whitening(features, self.labels).state_dict())

    def whitening(self, features: Floats, labels: Ints) -> nn.Linear:
        """Return a projection for these features and labels, without changing the network."""
        return self.job.settings.whitening.fit(
            features, labels, self.metadata.nuisances, self.result.dimension, self.hardware.device
        )

    def batch(self, rows: Ints, random: Generator) -> Tensor:
        return self.job.settings.augment(self.hardware.images(self.pixels(rows)), random)

    def pixels(self, rows: Ints) -> Pixels:
        return self.images.pixels(rows)

    def tensor(self, array: np.ndarray) -> Tensor:
        return send(array, self.hardware.device)

    def rate(self, progress: float) -> float:
        return SCHEDULES[self.plan.schedule](progress) * warm_up(progress, self.plan.warm_up)

    def _fit_batch_norm(self) -> None:
        """Estimate BatchNorm's statistics on these images, in place of ImageNet's or a source's."""
        sample = self.images.sample(_BATCHES_FOR_STATISTICS * _IMAGES_EACH).pixels(slice(None))
        batches = np.array_split(sample, -(-len(sample) // _IMAGES_EACH))
        fitted = copy.deepcopy(self.network)  # `update_bn` would unfreeze the first stages.
        update_bn(map(self.hardware.images, batches), fitted)
        self.network.load_state_dict(fitted.state_dict())


def _freeze(backbone: nn.Module, stages: int) -> None:
    names = [name for name, _ in backbone.named_children()]
    last = {f"layer{stages}", f"stages_{stages - 1}"}  # As ResNet and ConvNeXt name them.
    count = max((index + 1 for index, name in enumerate(names) if name in last), default=0)
    for index, layer in enumerate(backbone.children()):
        layer.requires_grad_(index >= count).train(index >= count)
