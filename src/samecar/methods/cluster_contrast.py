"""Two baselines: Cluster Contrast (Dai et al., 2022) and CA-Jaccard (Chen et al., 2024)."""

from samecar.methods.method import Method
from samecar.methods.settings import AS_PUBLISHED, ON_A_GPU, SMALL_NETWORK, Preset, Settings
from samecar.settings import Layer, merge

BATCH_NORM_DEPARTURES = [
    "BatchNorm's statistics are estimated on the crops before the first clustering.",
    "BatchNorm sees the whole batch, however many devices share it.",
]
_RECIPE = {"training.vehicles": 16, "memory.momentum": 0.1}
_EPOCH = {"views": 16, "steps": 400}


def baseline_presets(*, published: Layer, epoch: Layer, fitted: Layer) -> dict[Preset, Layer]:
    """Make a baseline's presets.

    Published settings are for tens of thousands of crops. So `fitted` has auto's network and
    budget instead, with settings that were tuned on a small set.
    """
    recipe = merge(AS_PUBLISHED, {"training": {"schedule": "two_cuts", "rate": 0.00035}}, published)
    as_long_as_auto = {"training": {"rounds": 6, "steps": 150, "rate": 0.001}}
    return {
        "cpu": recipe,
        "fitted": merge(SMALL_NETWORK, as_long_as_auto, fitted),
        "gpu": merge(recipe, ON_A_GPU),
        "paper": merge(recipe, ON_A_GPU, {"held_out": 0, "training": {"rounds": 50, **epoch}}),
    }


class ClusterContrast(Method):
    """The base method as it stands: one centroid a cluster, and nothing else."""

    presets = baseline_presets(published=_RECIPE, epoch=_EPOCH, fitted={"clustering.eps": 0.6})

    @classmethod
    def departures(cls, settings: Settings) -> list[str]:
        gem = "GeM's power is fixed at 3, where the published code learns it."
        return [gem, *BATCH_NORM_DEPARTURES]


class CAJaccard(Method):
    """Cluster Contrast on a camera-aware Jaccard distance."""

    # For its k1 of 20 and 5, the published code takes 21 and 6 neighbours.
    presets = baseline_presets(
        published={
            **_RECIPE,
            "network.pooling": "average",
            "clustering": {"camera_aware": True, "k1": 21, "k2": 4},
        },
        epoch=_EPOCH,
        fitted={"clustering": {"camera_aware": True, "eps": 0.6}},
    )

    @classmethod
    def departures(cls, settings: Settings) -> list[str]:
        return ["The first epoch expands queries as the later ones do.", *BATCH_NORM_DEPARTURES]
