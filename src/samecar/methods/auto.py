"""The default method: whatever measures best per minute.

Plain self-training groups vehicles by the side that is seen. This whitens the camera and the
viewpoint out of the features before it clusters them, joins fronts to rears, and trains against
camera-aware proxies.
"""

import copy
from dataclasses import replace

from pydantic import Field
from torch import Tensor
from torch.nn import functional as F
from torch.optim.swa_utils import get_ema_multi_avg_fn

from samecar.arrays import Floats, Ints
from samecar.clustering.labeller import PseudoLabeller
from samecar.data.sampling import Sampler
from samecar.data.subset import Subset
from samecar.engine.features import trained_state
from samecar.engine.learner import Losses
from samecar.losses.memory import ProxyMemory
from samecar.methods.job import Job
from samecar.methods.method import Method
from samecar.methods.settings import Settings, Training
from samecar.networks.architecture import Architecture
from samecar.networks.embedder import Embedder
from samecar.settings import merge

# A hundred vehicles are soon memorised. A soft, noisy loss helps there, and harsher images do not.
_RECIPE = {
    "network": {"taper": 0.9, "mirror": False},
    "augment": {"scale": (0.9, 1.05), "blur": 0.7, "erase": 0},
    "memory.temperature": 0.08,
    "dropout": 0.6,
    "training.decay": 0,
    "whitening": {"ridge": 0.2, "conditions": 1.5, "emphasis": 0.13},
    "refit": True,
    "resolutions": True,
    "pairs": True,
    "most_timed_images": 6000,
}
_CONVNEXT = merge(
    _RECIPE,
    {
        "network.backbone": "timm/convnext_tiny.fb_in22k",
        "network.stages": {1: 0.3, 2: 0.35, 3: 1},
        "network.pooling": "average",  # Its maps have negative values, which GeM would drop.
        "training": {"rate": 0.0005, "frozen": 2, "vehicles": 16, "views": 2},
        "pretraining.frozen": 2,
    },
)


class AutoSettings(Settings):
    """Beyond the settings of every method."""

    network: Architecture = Architecture(stages={1: 0.6, 2: 0.7, 3: 1}, stripes=2, projection=1024)
    training: Training = Training(rounds=6, steps=150, rate=0.001)
    teacher: float = Field(0.96, ge=0, lt=1)
    """The EMA teacher's momentum: the share of its weights that stays at each step."""
    camera_loss: float = Field(1.0, ge=0)
    dropout: float = Field(0.3, ge=0, lt=1)
    yaws: bool = True
    bridges: bool = True
    """Whether clusters of fronts are joined to clusters of rears, which takes the yaws."""
    journeys: bool = True
    """Whether the pseudo-labels are journeys, where the crops have times that tell."""
    pairs: bool = False
    """Whether crops that hardly cluster are taken for vehicles that are seen about twice."""


class Auto(Method):
    """An EMA teacher embeds the crops for clustering, and is the result."""

    settings_class = AutoSettings
    presets = {
        "cpu": merge(_CONVNEXT, {"network.size": 160, "training": {"rounds": 4, "steps": 40}}),
        "fast": merge(
            _RECIPE,
            {"network.stages": {1: 0.4, 2: 0.6, 3: 1}, "training": {"rounds": 4, "steps": 75}},
        ),
        "thorough": merge(_CONVNEXT, {"network.size": 224, "training.steps": 50}),
        "gpu": merge(
            _CONVNEXT,
            {"network.size": 224, "most_timed_images": 200_000},
            {"training": {"rounds": 20, "steps": None, "vehicles": 24}},
        ),
    }

    def __init__(self, job: Job, images: Subset, plan: Training) -> None:
        super().__init__(job, images, plan)
        assert isinstance(job.settings, AutoSettings)
        self.settings = job.settings
        self.teacher = copy.deepcopy(self.network).requires_grad_(False).eval()

    @property
    def result(self) -> Embedder:
        return self.teacher

    def reuses_whitening(self, progress: float) -> bool:
        # It confirms the labels that it was fitted to, and only journeys are pure enough for that.
        return progress > 0 and self.settings.journeys and self.metadata.times is not None

    def make_labeller(self, progress: float) -> PseudoLabeller:
        # The first round's clusters are too rough to bridge.
        bridges = self.settings.bridges and progress > 0
        journeys, pairs = self.settings.journeys, self.settings.pairs
        labeller = super().make_labeller(progress)
        return replace(labeller, bridges=bridges, journeys=journeys, pairs=pairs)

    def make_memory(self, embeddings: Floats, cameras: Ints | None = None) -> ProxyMemory:
        return super().make_memory(embeddings, self.metadata.subdomains)

    def make_sampler(self) -> Sampler:
        return Sampler(self.labels, self.metadata.subdomains, balance=0.5)

    def losses(self, embeddings: Tensor, rows: Ints) -> Losses:
        dropped = F.normalize(F.dropout(embeddings, self.settings.dropout))
        within_camera = self.settings.camera_loss * self.memory.camera_loss(dropped, rows)
        return super().losses(dropped, rows) | {"camera_loss": within_camera}

    def after_step(self) -> None:
        follow = get_ema_multi_avg_fn(self.settings.teacher)
        follow(trained_state(self.teacher), trained_state(self.network), None)
