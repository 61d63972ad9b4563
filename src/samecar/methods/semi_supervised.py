"""Cross-style semi-supervised pre-training (CSP), sections 3.2 and 3.3 of the cross-style paper."""

from typing import Literal

import numpy as np
import torch
from numpy.random import Generator
from pydantic import Field
from torch import Tensor

from samecar.arrays import Ints, Mask, Pixels, unit_rows
from samecar.clustering.labeller import PseudoLabeller
from samecar.data.groups import group_means
from samecar.data.subset import Subset
from samecar.engine.learner import Losses, Metrics
from samecar.losses.soft_labels import soft_label_loss
from samecar.methods.classifying import Classifying
from samecar.methods.job import Job
from samecar.methods.settings import Settings


class SoftLabelSettings(Settings):
    """The settings of CSP."""

    delta: float = Field(0.5, gt=0, le=1)
    """A translated image's weight on its source class. The paper's is one over the domains."""
    target_classes: Literal["fixed", "learnt"] = "fixed"
    """Whether the target's rows of the classifier are trained between their resets."""
    translated_labels: Literal["original", "predicted"] = "original"


class SemiSupervised(Classifying):
    """Learns from source and translated images, over the source's classes and the target's.

    The target's classes are set afresh from its features each round. So their number can change
    while the source's classes and the optimiser's state stay as they are.
    """

    def __init__(self, job: Job, source: Subset, translated: Subset) -> None:
        super().__init__(job, source, job.settings.pretraining)
        assert isinstance(job.settings, SoftLabelSettings)
        self.settings = settings = job.settings
        self.translated, self.translated_labels = translated, self.labels
        # Cross-division belongs to fine-tuning, so that the two modules can be tried apart.
        undivided = settings.clustering.model_copy(update={"partitions": 1})
        self.labeller = PseudoLabeller(undivided, settings.centring, settings.colour, strict=True)

    def start_round(self, progress: float, random: Generator) -> Metrics:
        # At first each target image is a class. Afterwards, each cluster is.
        classes = self.job.embed(self.network, self.job.target)
        if progress:
            clusters = self.labeller.fit_predict(classes, self.job.metadata(self.job.target))
            classes = unit_rows(group_means(classes, clusters))
        is_learnt = self.settings.target_classes == "learnt"
        self.target_classes = self.tensor(classes).requires_grad_(is_learnt)
        # These rows last one round, so neither they nor their optimiser are in a checkpoint.
        self.target_optimiser = self.plan.optimiser_for([self.target_classes])
        if self.settings.translated_labels == "predicted":
            self.translated_labels = self._predictions()
        return {"target_classes": len(classes)}

    def pixels(self, rows: Ints) -> Pixels:
        pixels = self.images.pixels(rows)
        pixels[_is_translated(rows)] = self.translated.pixels(rows[_is_translated(rows)])
        return pixels

    def losses(self, embeddings: Tensor, rows: Ints) -> Losses:
        """Eq. 4: hard labels on the source's images, and soft ones on the translated."""
        translated = _is_translated(rows)
        classes = np.where(translated, self.translated_labels[rows], self.labels[rows])
        batch = (
            self.logits(embeddings, self.classifier),
            self.logits(embeddings, self.target_classes),
            self.tensor(classes),
            self.tensor(np.where(translated, self.settings.delta, 1).astype(np.float32)),
        )
        return {
            name: soft_label_loss(*(part[first::2] for part in batch))
            for first, name in enumerate(("class_loss", "soft_loss"))
        }

    def after_step(self) -> None:
        self.target_optimiser.param_groups[0]["lr"] = self.optimisers[0].param_groups[0]["lr"]
        self.target_optimiser.step()
        self.target_optimiser.zero_grad()

    @torch.no_grad()
    def _predictions(self) -> Ints:
        embeddings = self.tensor(self.job.embed(self.network, self.translated))
        best = [self.logits(block, self.classifier).argmax(1) for block in embeddings.split(1024)]
        return torch.cat(best).cpu().numpy()


def _is_translated(rows: Ints) -> Mask:
    """Every other image of a batch, so that each vehicle comes in both styles."""
    return np.arange(len(rows)) % 2 == 1
