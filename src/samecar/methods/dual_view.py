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
from samecar.losses.meta import Weights, look_ahead
from samecar.methods.angled import Angled, AnglePretraining, DualViewSettings
from samecar.methods.job import Job
from samecar.methods.method import Method
from samecar.methods.orientations import split_by_orientation
from samecar.methods.settings import AS_PUBLISHED, ON_A_GPU, WHITENED, Settings, Training
from samecar.methods.trainer import Trainer
from samecar.networks.architecture import PYCONV
from samecar.settings import merge
from samecar.viewpoint.angles import off_axis, orientations

_PLPNET = {"network.pyramid": True, "network.stripes": 2}
# Eq. 4 and 5 sum over a batch of 64, and our losses are means. Under SGD, 64 times the loss is
# 64 times the learning rate with a 64th of the weight decay.
_SGD = {"optimiser": "sgd", "rate": 0.00035 * 64, "decay": 0.0005 / 64, "schedule": "constant"}
_EPOCHS = _SGD | {"vehicles": 16, "rounds": 25, "steps": None}
_META = ("meta", "inner_rate", "remember_meta_test", "split_by", "bins", "split")
_DEGREES_A_VIEW = 45


class DualView(Angled, Method):
    """Section 3.4: what is learnt on some orientations must help on the others."""

    settings_class = DualViewSettings
    takes_boxes = True
    unread = {"Pre-training": ("training", "clustering", "angle.target_weight", *_META)}
    presets = {
        "cpu": merge(
            WHITENED,
            _PLPNET,
            {"pretraining": {"rounds": 1, "steps": 40, "views": 2, "vehicles": 24}},
            {"training": {"rounds": 4, "steps": 35, "vehicles": 8, "rate": 0.001}},
            {"angles": "yaw", "meta": "first-order"},
        ),
        "gpu": merge(ON_A_GPU, _PLPNET, {"angles": "yaw"}),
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
            "The paper's 50 epochs are shared evenly between pre-training and adaptation.",
            "The 30,000 target crops are stretches of time, or random if times are unknown.",
        ]

    def start_round(self, progress: float, random: Generator) -> Metrics:
        metrics = super().start_round(progress, random)
        # Flips show every crop from both sides, so left and right are one view.
        views = np.round(off_axis(self.yaws) / _DEGREES_A_VIEW).astype(np.int64)
        # Each way gives place to the next if it cannot fill both sides. The last is chance.
        bins = orientations(self.angles, self.settings.bins)
        binnings = {"angle": [bins, views], "view": [views], "chance": []}[self.settings.split_by]
        chosen = split_by_orientation(binnings, self.labels >= 0, self.settings.split, random)
        sides = [Sampler(np.where(side, self.labels, -1)) for side in (chosen, ~chosen)]
        self.sides = 2 * [self.sampler] if self.settings.meta == "off" else sides
        return metrics

    def losses(self, embeddings: Tensor, rows: Ints) -> Losses:
        weight = self.settings.angle.target_weight
        return super().losses(embeddings, rows) | self.angle_loss(embeddings, rows, weight)

    def step(self, random: Generator) -> Losses:
        """Eq. 4 to 6. With `meta` off it still sums two batches, for a fair comparison."""
        devices, settings, plan = self.job.devices, self.settings, self.plan
        # The split cuts clusters into fragments, which padding would fill with copies of one crop.
        seen, unseen = (
            side.draw_distinct(plan.vehicles * plan.views, plan.views, random)
            for side in self.sides
        )
        embeddings = devices.forward(self.network, self.batch(seen, random))
        train_loss = total(self.losses(embeddings, seen))
        weights: Weights = {k: w for k, w in self.network.named_parameters() if w.requires_grad}
        if settings.meta != "off":
            outer_rate = self.optimisers[0].param_groups[0]["lr"]
            train_loss, weights = look_ahead(
                train_loss,
                weights,
                outer_rate if settings.inner_rate is None else settings.inner_rate,
                second_order=settings.meta == "second-order",
                mean=devices.mean,
            )
        ahead = devices.forward(
            lambda images: functional_call(self.network, dict(weights), images),
            self.batch(unseen, random),
        )
        test_loss = total(self.losses(ahead, unseen))
        losses = descend({"meta_train_loss": train_loss, "meta_test_loss": test_loss})
        self.remember(embeddings, seen)
        if settings.remember_meta_test:
            self.remember(ahead, unseen)
        return losses
