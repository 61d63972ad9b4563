"""Dual-level viewpoint learning.

"Dual-Level Viewpoint-Learning for Cross-Domain Vehicle Re-Identification": label each image's
angle and orientation, pre-train PLPNet with the angle-bias loss, then adapt by meta-learning
across orientations. docs/dual-view.md maps each equation to its function.
"""

import numpy as np
from numpy.random import Generator
from torch import Tensor
from torch.func import functional_call

from samecar.arrays import Ints
from samecar.data.sampling import Sampler
from samecar.data.subset import Subset
from samecar.engine.learner import Losses, Metrics, descend, total
from samecar.losses.meta import look_ahead
from samecar.methods.angled import Angled, AnglePretraining, DualViewSettings
from samecar.methods.job import Job
from samecar.methods.method import Method
from samecar.methods.orientations import split_by_orientation
from samecar.methods.settings import AS_PUBLISHED, ON_A_GPU, Settings, Training
from samecar.methods.trainer import Trainer
from samecar.networks.architecture import PYCONV
from samecar.settings import merge
from samecar.viewpoint.angles import orientations, views

_PLPNET = {"network.pyramid": True, "network.stripes": 2}
# Eq. 4 and 5 sum over a batch of 64 at a rate of 0.00035, and our losses are means.
_SGD = {"optimiser": "sgd", "rate": 64 * 0.00035, "schedule": "constant", "vehicles": 16}
_EPOCHS = _SGD | {"rounds": 50, "steps": None}


class DualView(Angled, Method):
    """Section 3.4: what is learnt on some orientations must help on the others."""

    settings_class = DualViewSettings
    takes_boxes = True
    unread = {"Pre-training": ("training", "clustering", "bins", "split", "meta", "inner_rate")}
    presets = {
        "cpu": merge(
            _PLPNET,
            {"pretraining": {"rounds": 2, "views": 2, "vehicles": 24}},
            {"training": {"rounds": 6, "steps": 25, "vehicles": 8}},
        ),
        "gpu": merge(ON_A_GPU, _PLPNET),
        "paper": merge(
            ON_A_GPU,
            AS_PUBLISHED,
            _PLPNET,
            {"network.pooling": "average", "network.last_stride": 2, "inner_rate": None},
            {"training": _EPOCHS, "pretraining": _EPOCHS, "most_images": 30_000, "held_out": 0},
        ),
    }

    @classmethod
    def supervised(cls, job: Job, images: Subset, plan: Training) -> Trainer:
        return AnglePretraining(job, images, plan)

    @classmethod
    def adapt(cls, job: Job) -> None:
        method = cls(job, job.target, job.settings.training)
        job.exhibits.append(method.detected_parts())
        job.train("Adapting", method)

    @classmethod
    def departures(cls, settings: Settings) -> list[str]:
        grown = ["PLPNet is grown from a timm ResNet, and not from PyConv's ImageNet weights."]
        return [
            *([] if settings.network.backbone == PYCONV else grown),
            "The parts come from a small detector of ours, and not from YOLOv4 on CompCars.",
            "Eq. 1 and Eq. 3 follow the paper's text, since both are misprinted.",
            "The stripes, margin, beta and classifiers are our choices: the paper gives none.",
        ]

    def start_round(self, progress: float, random: Generator) -> Metrics:
        metrics = super().start_round(progress, random)
        # Where too few images have an angle, the dense yaw gives the orientations.
        binnings = orientations(self.angles, self.settings.bins), views(self.yaws)
        chosen = split_by_orientation(binnings, self.labels >= 0, self.settings.split, random)
        self.sides = [Sampler(np.where(side, self.labels, -1)) for side in (chosen, ~chosen)]
        return metrics

    def losses(self, embeddings: Tensor, rows: Ints) -> Losses:
        return super().losses(embeddings, rows) | self.angle_loss(embeddings, rows)

    def step(self, random: Generator) -> Losses:
        if self.settings.meta == "off":
            return self._plain_step(random)
        devices = self.job.devices
        seen, unseen = (
            side.draw(self.plan.vehicles, self.plan.views, random) for side in self.sides
        )
        embeddings = devices.forward(self.network, self.batch(seen, random))
        train_loss, temporary = look_ahead(
            total(self.losses(embeddings, seen)),
            {k: weight for k, weight in self.network.named_parameters() if weight.requires_grad},
            self.settings.inner_rate or self.optimisers[0].param_groups[0]["lr"],
            second_order=self.settings.meta == "second-order",
            mean=devices.mean,
        )
        ahead = devices.forward(
            lambda images: functional_call(self.network, dict(temporary), images),
            self.batch(unseen, random),
        )
        test_loss = total(self.losses(ahead, unseen))
        losses = descend({"meta_train_loss": train_loss, "meta_test_loss": test_loss})
        self.remember(embeddings, seen)
        self.remember(ahead, unseen)
        return losses

    def _plain_step(self, random: Generator) -> Losses:
        """Sum the losses of two batches, as a meta step does, so that the two compare fairly."""
        drawn = [self.sampler.draw(self.plan.vehicles, self.plan.views, random) for _ in range(2)]
        embedded = [self.job.devices.forward(self.network, self.batch(r, random)) for r in drawn]
        first, second = map(self.losses, embedded, drawn)
        losses = descend({name: loss + second[name] for name, loss in first.items()})
        for embeddings, rows in zip(embedded, drawn, strict=True):
            self.remember(embeddings, rows)
        return losses
