"""Find the same vehicle across cameras, with a model that learns from unlabelled crops."""

from importlib import import_module
from typing import Any

# Each name is imported on first use, so that `import samecar` does not wait for torch.
_HOMES = {
    "Crops": "samecar.data.crops",
    "Gallery": "samecar.gallery",
    "InputError": "samecar.errors",
    "Model": "samecar.model",
    "ablate": "samecar.studies.ablate",
    "adapt": "samecar.workflows.adapt",
    "evaluate": "samecar.workflows.evaluate",
    "load": "samecar.model",
    "pseudo_labels": "samecar.neighbours.clustering",
    "read": "samecar.data.read",
    "score": "samecar.evaluation.metrics",
    "train": "samecar.workflows.adapt",
}
__all__ = sorted(_HOMES)


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'samecar' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
