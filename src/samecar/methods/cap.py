"""Camera-aware proxies (CAP; Wang et al., AAAI 2021), as a baseline."""

from numpy.random import Generator
from torch import Tensor

from samecar.arrays import Floats, Ints
from samecar.data.sampling import Sampler
from samecar.engine.learner import Losses, Metrics
from samecar.losses.memory import ProxyMemory
from samecar.methods.cluster_contrast import BATCH_NORM_DEPARTURES, baseline_presets
from samecar.methods.method import Method
from samecar.methods.settings import Settings

_HARD_NEGATIVES, _INTER_CAMERA_WEIGHT, _INTER_CAMERA_FROM = 50, 0.5, 0.1


class CAP(Method):
    """Each cluster has a proxy on each camera. One loss is within a camera, and one across."""

    presets = baseline_presets(
        published={
            "network.pooling": "average",
            "training": {"vehicles": 8, "warm_up": 0.2},
            "memory.temperature": 0.07,
            "clustering": {"k1": 20, "eps": 0.5},
        },
        epoch={"vehicles": 8, "steps": None},
        fitted={"memory.temperature": 0.07},
    )

    @classmethod
    def departures(cls, settings: Settings) -> list[str]:
        return [
            "Crops are square, and the loss is a mean over the batch, not a sum over cameras.",
            *BATCH_NORM_DEPARTURES,
        ]

    def start_round(self, progress: float, random: Generator) -> Metrics:
        self.inter_camera_weight = _INTER_CAMERA_WEIGHT * (progress >= _INTER_CAMERA_FROM)
        return super().start_round(progress, random)

    def make_memory(self, embeddings: Floats, cameras: Ints | None = None) -> ProxyMemory:
        return super().make_memory(embeddings, self.metadata.cameras)

    def make_sampler(self) -> Sampler:
        """Draw proxies, and not clusters, with equal chances."""
        return Sampler(self.memory.proxy_of)

    def losses(self, embeddings: Tensor, rows: Ints) -> Losses:
        across = self.memory.cluster_loss(embeddings, rows, _HARD_NEGATIVES)
        within = self.memory.camera_loss(embeddings, rows)
        return {"cluster_loss": self.inter_camera_weight * across, "camera_loss": within}
