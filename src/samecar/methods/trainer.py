"""What all training of an embedding network has in common."""

import copy
from abc import abstractmethod
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.random import Generator
from torch import Tensor, nn
from torch.optim.swa_utils import update_bn

from samecar.arrays import Floats, Ints, Pixels
from samecar.clustering.metadata import Metadata
from samecar.data.augment import Augmentation
from samecar.data.colours import COLOUR_BINS
from samecar.data.sampling import Sampler, sample_of
from samecar.data.subset import Subset
from samecar.engine.learner import Losses, descend
from samecar.engine.schedules import SCHEDULES, warm_up
from samecar.methods.job import EmbeddingLearner, Job
from samecar.methods.settings import Training
from samecar.model.inference import encoder_for
from samecar.tensors import send
from samecar.threads import spans

_BATCHES_FOR_STATISTICS, _IMAGES_EACH = 4, 64
_CHANGED_IMAGES = 256
_OTHER_CONDITIONS = Augmentation(
    flip=0, scale=(0.88, 1.02), shift=0, shear=0, cast=0.12, gamma=0.3, blur=0.5, erase=0
)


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
        freeze(self.network.backbone, plan.frozen)
        weights = [weight for weight in self.network.parameters() if weight.requires_grad]
        self.optimisers = [plan.optimiser_for(weights)]
        if plan.rounds:  # Centroids and class means must lie in the space that batches will see.
            self._fit_batch_norm()

    @cached_property
    def metadata(self) -> Metadata:
        metadata = self.job.metadata(self.images, yaws=self.job.settings.yaws)
        return replace(metadata, sides=self.images.sides if self.job.settings.resolutions else None)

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
            embeddings = self.job.embed(self.result, self.images)
            is_wanted = self.job.settings.whitening.conditions > 0
            self.refit_projection(embeddings, self._changes(embeddings) if is_wanted else None)

    def refit_projection(self, embeddings: Floats, changes: Floats | None = None) -> None:
        """Fit the result's whitening to the current labels."""
        features = self.job.with_colours(self.result, embeddings, self.images)
        layer = self.whitening(features, self.labels, changes)
        self.result.projection.load_state_dict(layer.state_dict())

    def whitening(self, features: Floats, labels: Ints, changes: Floats | None = None) -> nn.Linear:
        """Return a projection for these features and labels, without changing the network."""
        size = self.result.dimension, self.hardware.device
        return self.job.settings.whitening.fit(
            features, labels, self.metadata.nuisances, *size, changes
        )

    def batch(self, rows: Ints, random: Generator) -> Tensor:
        images = self.hardware.images(self.pixels(rows))
        return self.job.settings.augment(images, random, self.images.sides)

    def pixels(self, rows: Ints) -> Pixels:
        return self.images.pixels(rows)

    def tensor(self, array: np.ndarray) -> Tensor:
        return send(array, self.hardware.device)

    def rate(self, progress: float) -> float:
        return SCHEDULES[self.plan.schedule](progress) * warm_up(progress, self.plan.warm_up)

    def _changes(self, embeddings: Floats) -> Floats:
        """Return how some crops' features move in other light, zoom and resolution.

        Whitening these away costs little accuracy. Training on them unlearns colour.
        """
        random, rows = np.random.default_rng(0), sample_of(len(self.images), _CHANGED_IMAGES)
        encode, moved = encoder_for(self.result, self.hardware, head=False), []
        for span in spans(len(rows), _IMAGES_EACH):
            images = self.hardware.images(self.images.pixels(rows[span]))
            changed = _OTHER_CONDITIONS(images, random, self.images.sides).permute(0, 2, 3, 1)
            moved.append(encode((255 * changed).round().byte().cpu().numpy()))
        colours = COLOUR_BINS if self.result.design.colour else 0
        return np.pad(np.concatenate(moved) - embeddings[rows], ((0, 0), (0, colours)))

    def _fit_batch_norm(self) -> None:
        """Estimate BatchNorm's statistics on these images, in place of ImageNet's or a source's."""
        sample = self.images.sample(_BATCHES_FOR_STATISTICS * _IMAGES_EACH).pixels(slice(None))
        batches = np.array_split(sample, -(-len(sample) // _IMAGES_EACH))
        fitted = copy.deepcopy(self.network)  # `update_bn` would unfreeze the first stages.
        update_bn(map(self.hardware.images, batches), fitted)
        self.network.load_state_dict(fitted.state_dict())


def freeze(backbone: nn.Module, stages: int) -> None:
    """Keep the weights and BatchNorm statistics of the stem and so many stages."""
    names = [name for name, _ in backbone.named_children()]
    last = {f"layer{stages}", f"stages_{stages - 1}"}  # As ResNet and ConvNeXt name them.
    count = max((index + 1 for index, name in enumerate(names) if name in last), default=0)
    for index, layer in enumerate(backbone.children()):
        layer.requires_grad_(index >= count).train(index >= count)
