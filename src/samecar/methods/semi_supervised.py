"""Cross-style semi-supervised pre-training (CSP), sections 3.2 and 3.3 of the cross-style paper."""

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from samecar.arrays import Ints, Pixels, unit_rows
from samecar.clustering.labeller import PseudoLabeller
from samecar.data.groups import group_means
from samecar.data.subset import Subset
from samecar.engine.learner import Losses, Metrics
from samecar.losses.soft_labels import soft_label_loss
from samecar.methods.classifying import Classifying
from samecar.methods.job import Job

DELTA = 1 / 2
"""One over the number of domains."""


class SemiSupervised(Classifying):
    """Learns from source and translated images, over the source's classes and the target's.

    The target's classes are set from its features each round and are not learnt. So their number
    can change while the source's classes and the optimiser's state stay as they are.
    """

    def __init__(self, job: Job, source: Subset, translated: Subset, predict: bool) -> None:
        super().__init__(job, source, job.settings.pretraining)
        self.translated, self.predict = translated, predict
        # Cross-division belongs to fine-tuning, so that the two modules can be tried apart.
        whole = job.settings.clustering.model_copy(update={"partitions": 1})
        settings = job.settings
        self.labeller = PseudoLabeller(whole, settings.centring, settings.colour, strict=True)
        self.translated_labels = self.labels

    def start_round(self, progress: float, random: Generator) -> Metrics:
        # At first each target image is a class. Afterwards, each cluster is.
        classes = self.job.embed(self.network, self.job.target)
        if progress:
            clusters = self.labeller.fit_predict(classes, self.job.metadata(self.job.target))
            classes = unit_rows(group_means(classes, clusters))
        self.target_classes = self.tensor(classes)
        if self.predict:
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
            self.source_logits(embeddings),
            self.logits(embeddings, self.target_classes),
            self.tensor(classes),
            self.tensor(np.where(translated, DELTA, 1).astype(np.float32)),
        )
        return {
            name: soft_label_loss(*(part[first::2] for part in batch))
            for first, name in enumerate(("class_loss", "soft_loss"))
        }

    @torch.no_grad()
    def _predictions(self) -> Ints:
        embeddings = self.tensor(self.job.embed(self.network, self.translated))
        best = [self.source_logits(block).argmax(1) for block in embeddings.split(1024)]
        return torch.cat(best).cpu().numpy()


def _is_translated(rows: Ints) -> np.ndarray:
    """Every other image of a batch, so that each vehicle comes in both styles."""
    return np.arange(len(rows)) % 2 == 1
