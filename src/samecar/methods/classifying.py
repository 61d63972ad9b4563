"""Learning from labelled images with a classifier, as both papers pre-train."""

import numpy as np
from torch import Tensor, nn
from torch.nn import functional as F

from samecar.arrays import Ints, unit_rows
from samecar.data.groups import group_means
from samecar.data.sampling import Sampler
from samecar.data.subset import Subset
from samecar.engine.learner import Losses
from samecar.methods.job import Job
from samecar.methods.settings import Training
from samecar.methods.trainer import Trainer


class Classifying(Trainer):
    """Cross-entropy on cosines. Each class starts at its images' mean, so short runs learn too."""

    def __init__(self, job: Job, images: Subset, plan: Training) -> None:
        super().__init__(job, images, plan)
        assert images.vehicles is not None
        self.labels = np.unique(images.vehicles, return_inverse=True)[1]
        self.sampler = Sampler(self.labels)
        means = unit_rows(group_means(job.embed(self.network, images), self.labels))
        self.classifier = nn.Parameter(self.tensor(means))
        self.optimisers[0].add_param_group({"params": [self.classifier]})

    def logits(self, embeddings: Tensor, classes: Tensor) -> Tensor:
        return embeddings @ F.normalize(classes).T / self.job.settings.memory.temperature

    def losses(self, embeddings: Tensor, rows: Ints) -> Losses:
        classes = self.tensor(self.labels[rows])
        return {"class_loss": F.cross_entropy(self.logits(embeddings, self.classifier), classes)}
