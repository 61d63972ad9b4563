"""A model on disk and in memory: its card, saving, loading and embedding."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from samecar.model.model import Model, load

__all__ = ["Model", "load"]


def __getattr__(name: str) -> Any:
    # On first use, so that reading a card does not wait for torch.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from samecar.model import model

    return getattr(model, name)
