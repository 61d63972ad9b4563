"""The model for a new gallery where there is nothing to adapt on."""

from pathlib import Path
from typing import TYPE_CHECKING

from samecar.settings import Layer

if TYPE_CHECKING:
    from samecar.model import Model


def is_gallery(folder: Path) -> bool:
    """A gallery has its own model, and so needs none."""
    return (folder / "gallery.json").is_file()


def unadapted_model(settings: Layer | None = None) -> "Model":
    """An ImageNet backbone. Until they are adapted, the small ResNet beats the ConvNeXt."""
    from samecar.methods import find
    from samecar.workflows.configuration import configure, preset_layer

    chosen = settings or {}
    method = find(str(chosen.get("method", "auto")))
    if "fast" in method.presets:
        chosen = {"preset": "fast", **chosen}
    return configure(method, preset_layer(method, chosen), chosen)[1]
