"""Cluster Contrast (Dai et al., ACCV 2022) with its published recipe, as the baseline."""

from samecar.methods.method import Method
from samecar.methods.settings import AS_PUBLISHED, ON_A_GPU, Settings
from samecar.settings import merge

_RECIPE = merge(
    AS_PUBLISHED,
    {"training": {"schedule": "two_cuts", "rate": 0.00035, "vehicles": 16}, "memory.momentum": 0.1},
)


class ClusterContrast(Method):
    """The plain outline is this method: one centroid a cluster, and nothing else."""

    presets = {
        "cpu": _RECIPE,
        "gpu": merge(_RECIPE, ON_A_GPU),
        "paper": merge(_RECIPE, ON_A_GPU, {"held_out": 0, "training": {"rounds": 50, "views": 16}}),
    }

    @classmethod
    def departures(cls, settings: Settings) -> list[str]:
        return [
            "GeM's power is fixed at 3, where the published code learns it.",
            "BatchNorm sees the whole batch, where the published runs split it over four GPUs.",
        ]
