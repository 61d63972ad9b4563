"""The settings that every method has. The defaults suit a CPU."""

from collections.abc import Iterable
from typing import Literal

from pydantic import Field, FilePath
from torch import Tensor, optim

from samecar.clustering.settings import Clustering
from samecar.clustering.whitening import Whitening
from samecar.data.augment import Augmentation
from samecar.losses.memory import Contrast
from samecar.networks.architecture import Architecture
from samecar.settings import Section

Preset = Literal["cpu", "fast", "thorough", "fitted", "gpu", "paper"]


class Training(Section):
    """One stage of training. A batch is `vehicles` x `views` images."""

    rounds: int = Field(10, ge=0)
    steps: int | None = Field(30, ge=1)
    """Steps a round. With none, a round sees as many images as there are."""
    vehicles: int = Field(12, ge=2)
    views: int = Field(4, ge=1)
    optimiser: Literal["adam", "sgd"] = "adam"
    rate: float = Field(0.00035, gt=0)
    decay: float = Field(0.0005, ge=0)
    schedule: Literal["one_cycle", "two_cuts", "late_decay", "constant"] = "one_cycle"
    warm_up: float = Field(0, ge=0, le=1)
    """The share of the stage over which the learning rate rises from a hundredth."""
    frozen: int = Field(1, ge=0, le=3)
    """How many of the first stages of a ResNet or ConvNeXt keep their weights."""

    def optimiser_for(self, weights: Iterable[Tensor]) -> optim.Optimizer:
        if self.optimiser == "adam":
            return optim.Adam(weights, self.rate, weight_decay=self.decay, fused=True)
        return optim.SGD(weights, self.rate, momentum=0.9, weight_decay=self.decay)


AS_PUBLISHED = {
    "clustering": {"k1": 30, "k2": 6, "eps": 0.6, "min_samples": 4, "camera_penalty": 0},
    "clustering.adaptive": False,
    "augment": {"scale": (1, 1), "shift": 0.04, "shear": 0, "brightness": 0},
    "network.stages": {4: 1},
    "network.last_stride": 1,
    "network.mirror": False,
    "training.frozen": 0,
    "pretraining.frozen": 0,
    "centring": False,
}
"""The field's standard clustering and augmentation, with everything of ours turned off."""

SMALL_NETWORK = {"network.stages": {1: 0.6, 2: 0.7, 3: 1}, "network.stripes": 2}
"""Auto's network without its whitening: three stages of a ResNet, pooled in two stripes."""

WHITENED = {**SMALL_NETWORK, "network.projection": 1024, "yaws": True}
"""Auto's network and whitening, under another method's losses."""

ON_A_GPU = {
    "network.backbone": "timm/resnet50.tv_in1k",
    "network.size": 224,
    "training": {"rounds": 30, "steps": 200, "vehicles": 16, "frozen": 0},
    "pretraining": {"rounds": 10, "steps": 200, "vehicles": 16, "frozen": 0},
}


class Settings(Section):
    """A method with settings of its own subclasses this."""

    method: str = "auto"
    preset: Preset = "cpu"
    seed: int = Field(0, ge=0)
    minutes: float | None = Field(None, gt=0)
    weights: FilePath | None = None
    """A local copy of the backbone's ImageNet weights."""
    held_out: float = Field(0.1, ge=0, le=0.5)
    """The share of the target that training never sees, on which the verdict is reached."""
    refit: bool = False
    """Whether the whitening is fitted once more after the verdict, on the held-out crops too."""
    most_images: int | None = Field(None, ge=1)
    """Learn from a sample of the target, if it has more crops than this."""
    most_timed_images: int | None = Field(None, ge=1)
    """The same, but only for a target with times, where a sample keeps vehicles' mates."""
    sample_by: Literal["time", "chance"] = "time"
    """Stretches of time keep each vehicle's sightings together. Without times, it is chance."""
    network: Architecture = Architecture()
    training: Training = Training()
    pretraining: Training = Training(rounds=4)
    clustering: Clustering = Clustering()
    memory: Contrast = Contrast()
    centring: bool = True
    """Whether each camera's and view's mean is taken out of the features before clustering."""
    colour: float = Field(0.5, ge=0)
    """The weight of a colour histogram beside the centred features."""
    whitening: Whitening = Whitening()
    yaws: bool = False
    """Whether the part detector's viewpoints count as a nuisance factor, as cameras do."""
    resolutions: bool = False
    """Whether the crops' sizes before resizing count as one too."""
    augment: Augmentation = Augmentation()
