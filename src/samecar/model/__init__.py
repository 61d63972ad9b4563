"""A model on disk and in memory: its card, saving, loading and embedding."""

from samecar.model.model import Model, load

__all__ = ["Model", "load"]
