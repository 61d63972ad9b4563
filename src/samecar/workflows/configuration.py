"""From a user's choices to a method's full settings and the model that it starts from."""

from pathlib import Path

from samecar.errors import InputError
from samecar.methods import Method
from samecar.methods.settings import Preset, Settings
from samecar.model import Model, load
from samecar.model.card import CARD_FILE, Card, is_timm_name, model_folder
from samecar.networks.hardware import Hardware
from samecar.settings import Layer, flatten, resolve
from samecar.storage import read_record
from samecar.workflows.datasets import StrPath

_HEAD = {"colour", "projection"}


def preset_layer(method: type[Method], chosen: Layer, device: str | None = None) -> Layer:
    """Return the settings of the chosen preset, or else of the one that suits the device."""
    preset = chosen.get("preset", "gpu" if Hardware.of(device).device.type == "cuda" else "cpu")
    if preset not in method.presets:
        raise InputError(f"This method has no preset {preset!r}, only {', '.join(method.presets)}.")
    # Where `cpu` is tuned for a ConvNeXt, `fast` is its twin for a ResNet.
    has_resnet = "resnet" in str(flatten(chosen).get("network.backbone"))
    recipe: Preset = (
        "fast" if preset == "cpu" and has_resnet and "fast" in method.presets else preset
    )
    return {**method.presets[recipe], "preset": preset}


def backbone_of(start: StrPath | None) -> Layer:
    """Return the setting that names a starting model's backbone."""
    if start is None:
        return {}
    if is_timm_name(start):
        return {"network.backbone": str(start)}
    card = read_record(model_folder(Path(start)) / CARD_FILE, Card)
    return {"network.backbone": card.architecture.backbone}


def configure(
    method: type[Method], preset: Layer, chosen: Layer, start: StrPath | None = None
) -> tuple[Settings, Model]:
    """Resolve the settings, and load the starting model: `start`, or else the ImageNet backbone.

    Only a model that has been whitened has a projection. The pipeline adds one while it trains.
    """
    if start is None or is_timm_name(start):
        settings = resolve(method.settings_class, preset, backbone_of(start), chosen)
        model, is_whitened = Model.create(settings.network, settings.weights), False
    else:
        model = load(start)
        design = model.card.architecture
        is_whitened = design.projection is not None
        kept = design.model_dump(exclude=set() if is_whitened else _HEAD)
        settings = resolve(method.settings_class, preset, {"network": kept}, chosen)
        if settings.network.model_dump(include=set(kept)) != kept:
            raise InputError(f"{start} has its own architecture: network.* cannot change.")
    if is_whitened:
        return settings, model
    head = settings.network
    return settings, model.with_head(0 if head.projection else head.colour, None)
