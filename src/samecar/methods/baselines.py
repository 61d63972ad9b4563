"""Three published methods that need no source, as baselines.

The presets `cpu`, `gpu` and `paper` have each one's published settings, which are for sets of
tens of thousands of crops. `fitted` has auto's network and budget, tuned on a small set.
"""

from numpy.random import Generator
from torch import Tensor

from samecar.arrays import Floats, Ints
from samecar.data.sampling import Sampler
from samecar.engine.learner import Losses, Metrics
from samecar.losses.memory import ProxyMemory
from samecar.methods.method import Method
from samecar.methods.settings import AS_PUBLISHED, ON_A_GPU, SMALL_NETWORK, Preset, Settings
from samecar.settings import Layer, merge

_ADAM = {"training": {"schedule": "two_cuts", "rate": 0.00035}}
_AVERAGE = {"network.pooling": "average"}
_CONTRAST = merge(AS_PUBLISHED, _ADAM, {"training.vehicles": 16, "memory.momentum": 0.1})
_FITTED = merge(SMALL_NETWORK, {"training": {"rounds": 6, "steps": 150, "rate": 0.001}})
_SHARED_DEPARTURES = [
    "BatchNorm's statistics are estimated on the crops before the first clustering.",
    "BatchNorm sees the whole batch, however many devices share it.",
]
_HARD_NEGATIVES, _INTER_CAMERA_WEIGHT, _INTER_CAMERA_FROM = 50, 0.5, 0.1


def _presets(published: Layer, epochs: Layer, fitted: Layer) -> dict[Preset, Layer]:
    return {
        "cpu": published,
        "fitted": merge(_FITTED, fitted),
        "gpu": merge(published, ON_A_GPU),
        "paper": merge(published, ON_A_GPU, {"held_out": 0, "training": {"rounds": 50, **epochs}}),
    }


class ClusterContrast(Method):
    """Cluster Contrast (Dai et al., ACCV 2022) is the base method: one centroid a cluster."""

    presets = _presets(_CONTRAST, {"views": 16, "steps": 400}, {"clustering.eps": 0.6})

    @classmethod
    def departures(cls, settings: Settings) -> list[str]:
        return [
            "GeM's power is fixed at 3, where the published code learns it.",
            *_SHARED_DEPARTURES,
        ]


class CAJaccard(Method):
    """Cluster Contrast on the camera-aware Jaccard distance (Chen et al., CVPR 2024)."""

    # For its k1 of 20 and 5, the published code takes 21 and 6 neighbours.
    presets = _presets(
        merge(_CONTRAST, _AVERAGE, {"clustering": {"camera_aware": True, "k1": 21, "k2": 4}}),
        {"views": 16, "steps": 400},
        {"clustering": {"camera_aware": True, "eps": 0.6}},
    )

    @classmethod
    def departures(cls, settings: Settings) -> list[str]:
        return ["The first epoch expands queries as the later ones do.", *_SHARED_DEPARTURES]


class CAP(Method):
    """Camera-aware proxies (Wang et al., AAAI 2021): a proxy for each cluster on each camera."""

    presets = _presets(
        merge(
            AS_PUBLISHED,
            _ADAM,
            _AVERAGE,
            {"training": {"vehicles": 8, "warm_up": 0.2}, "memory.temperature": 0.07},
            {"clustering": {"k1": 20, "eps": 0.5}},
        ),
        {"vehicles": 8, "steps": None},
        {"memory.temperature": 0.07},
    )

    @classmethod
    def departures(cls, settings: Settings) -> list[str]:
        return [
            "Crops are square, and the loss is a mean over the batch, not a sum over cameras.",
            *_SHARED_DEPARTURES,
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
