"""Training that knows each image's angle: sections 3.2 and 3.3 of the dual-view paper."""

from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import Field
from torch import Tensor

from samecar.arrays import Floats, Ints
from samecar.data.subset import Subset
from samecar.engine.learner import Losses
from samecar.losses.angle_bias import AngleBias
from samecar.methods.classifying import Classifying
from samecar.methods.job import Exhibit, Job
from samecar.methods.settings import Settings, Training
from samecar.methods.trainer import Trainer
from samecar.viewpoint.angles import NO_ANGLE, off_axis
from samecar.viewpoint.drawing import draw_parts
from samecar.viewpoint.labels import label_viewpoints


class DualViewSettings(Settings):
    """`bins` is the paper's N, and `split` its lambda."""

    angle: AngleBias = AngleBias()
    angles: Literal["parts", "yaw", "none"] = "parts"
    """For the loss: the paper's angle, from five parts, or the yaw, which every crop has."""
    shuffle_angles: bool = False
    """A control: each crop gets another's angle."""
    split_by: Literal["angle", "view", "chance"] = "angle"
    bins: int = Field(18, ge=1, le=180)
    split: float = Field(0.6, gt=0, lt=1)
    meta: Literal["second-order", "first-order", "off"] = "second-order"
    inner_rate: float | None = Field(0.05, ge=0)
    """The default moves the weights about as far as a step of Adam. None is the outer rate."""
    remember_meta_test: bool = True
    """Whether the meta-test batch, embedded by the temporary weights, updates the memory."""
    detector: Path | None = None


class Angled(Trainer):
    """Knows its images' viewpoints, and adds the angle-bias loss to another trainer's."""

    def __init__(self, job: Job, images: Subset, plan: Training) -> None:
        assert isinstance(job.settings, DualViewSettings)
        boxes = job.boxes if images.decoded is job.target.decoded else None
        found = label_viewpoints(
            images.decoded, boxes=boxes, detector=job.settings.detector, device=job.devices.name
        )
        super().__init__(job, images, plan)
        self.settings = job.settings
        self.angles, self.yaws = found.angle[images.rows], found.yaw[images.rows]
        self.boxes = found.boxes[images.rows]
        self.loss_angles = angles_for_the_loss(self.angles, self.yaws, self.settings)

    def angle_loss(self, embeddings: Tensor, rows: Ints, weight: float) -> Losses:
        labels, angles = self.tensor(self.labels[rows]), self.tensor(self.loss_angles[rows])
        return {"angle_loss": weight * self.settings.angle(embeddings, labels, angles)}

    def detected_parts(self) -> Exhibit:
        """Figure 4: the parts that were found in the brightest and the darkest images."""
        rows = np.arange(0, len(self.images), len(self.images) // 100 + 1)
        rows = rows[np.argsort(self.images.pixels(rows).mean((1, 2, 3)))]
        count = int((self.angles != NO_ANGLE).sum())
        return Exhibit(
            "Detected parts",
            f"All five parts were found in {count:,} of {len(self.angles):,} training images "
            f"({count / len(self.angles):.0%}). The others have no angle, and still train.",
            [
                (caption, [draw_parts(self.images.picture(row), self.boxes[row]) for row in shown])
                for caption, shown in (("Bright", rows[-9:]), ("Dark", rows[:9]))
            ],
        )


class AnglePretraining(Angled, Classifying):
    """Section 3.3: cross-entropy and the angle-bias loss on labelled images."""

    def losses(self, embeddings: Tensor, rows: Ints) -> Losses:
        weight = self.settings.angle.source_weight
        return super().losses(embeddings, rows) | self.angle_loss(embeddings, rows, weight)


def angles_for_the_loss(angles: Floats, yaws: Floats, settings: DualViewSettings) -> Floats:
    """Return each image's degrees from the front, or NaN where it has none."""
    chosen = {
        "parts": np.where(angles == NO_ANGLE, np.nan, angles),
        "yaw": off_axis(yaws),
        "none": np.full_like(angles, np.nan),
    }[settings.angles]
    shuffled = np.random.default_rng(settings.seed).permutation(chosen)
    return shuffled if settings.shuffle_angles else chosen
