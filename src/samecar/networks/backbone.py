"""The backbone that an architecture names, with ImageNet weights or without.

timm is imported only where it is used, for the reason in `resnet`.
"""

import pickle
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from safetensors import SafetensorError
from torch import nn

from samecar.errors import InputError
from samecar.networks.architecture import PYCONV, TIMM_PREFIX, Architecture
from samecar.networks.convnext import ConvNeXt
from samecar.networks.convnext_layout import SIZES
from samecar.networks.pyramid import PyConvResNet50, grow_pyramids
from samecar.networks.resnet import ResNet
from samecar.networks.resnet_layout import DEPTHS
from samecar.networks.telemetry import no_telemetry

if TYPE_CHECKING:
    from timm.models import PretrainedCfg

IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)

_BAD_WEIGHTS = (
    OSError, RuntimeError, ValueError, EOFError, KeyError, SafetensorError, pickle.UnpicklingError
)  # fmt: skip


class Backbone(NamedTuple):
    """A network from normalised images to one N x C x H x W map for each pooled stage."""

    network: nn.Module
    channels: list[int]


def published_settings(backbone: str) -> "PretrainedCfg":
    """Return the input size and normalisation that the backbone's weights were made with."""
    from timm.models import PretrainedCfg, get_pretrained_cfg

    if backbone == PYCONV:
        return PretrainedCfg(mean=IMAGENET_MEAN, std=IMAGENET_STD)
    try:
        settings = get_pretrained_cfg(backbone.removeprefix(TIMM_PREFIX))
    except RuntimeError:
        settings = None
    if settings is None:
        raise InputError(f"{backbone}: timm has no model of this name.")
    return settings


def build_backbone(design: Architecture, *, pretrained: bool, weights: Path | None) -> Backbone:
    """Build it, and if `pretrained`, load the file `weights` or else download the weights."""
    if design.backbone == PYCONV:
        return _pyconv(design, pretrained, weights)
    if design.family in DEPTHS | SIZES:
        stages = sorted(design.stages)
        network: Any = (
            ResNet(design.family, stages, design.last_stride)
            if design.family in DEPTHS
            else ConvNeXt(design.family, stages)
        )
        channels = network.channels
        if pretrained:
            network.load_state_dict(_from_timm(design, pretrained, weights).state_dict())
    else:
        network = _from_timm(design, pretrained, weights)
        channels = network.feature_info.channels()
    is_resnet = all(hasattr(network, name) for name in ("conv1", "layer1", "maxpool"))
    if design.pyramid and not is_resnet:
        raise InputError(f"network.pyramid needs a ResNet, and {design.backbone} is not one.")
    if design.last_stride == 1 and hasattr(network, "layer4"):
        for layer in network.layer4[0].modules():
            if isinstance(layer, nn.Conv2d):
                layer.stride = (1, 1)
            elif isinstance(layer, nn.AvgPool2d):
                layer.kernel_size = layer.stride = 1
    if design.pyramid:
        grow_pyramids(network)
    return Backbone(network, channels)


@no_telemetry()
def _from_timm(design: Architecture, pretrained: bool, weights: Path | None) -> Any:
    import timm

    published = published_settings(design.backbone)
    try:
        return timm.create_model(
            design.backbone.removeprefix(TIMM_PREFIX),
            pretrained=pretrained,
            # With a classifier to drop, timm would take any network's file without a word.
            pretrained_cfg_overlay={"file": str(weights), "classifier": None} if weights else None,
            features_only=True,
            out_indices=[stage - 5 for stage in sorted(design.stages)],
            img_size=design.size if published.fixed_input_size else None,
        )
    except IndexError as error:
        raise InputError(f"{design.backbone} has too few stages. Set network.stages.") from error
    except _BAD_WEIGHTS as error:
        cause = str(error).partition("\n")[0]
        if weights:
            raise InputError(f"{weights} does not load as {design.backbone}: {cause}") from error
        raise InputError(
            f"The weights of {design.backbone} could not be downloaded ({cause}). On another "
            "machine, download model.safetensors from "
            f"https://huggingface.co/{published.hf_hub_id} and give it with --set weights=FILE."
        ) from error


def _pyconv(design: Architecture, pretrained: bool, weights: Path | None) -> Backbone:
    stages = sorted(design.stages)
    network = PyConvResNet50(stages, design.last_stride)
    if pretrained:
        from timm.models import load_state_dict

        if weights is None:
            raise InputError(f"{PYCONV} is on no model hub. Give it with --set weights=FILE.")
        try:
            tensors = load_state_dict(str(weights))
            network.load_state_dict({k: v for k, v in tensors.items() if not k.startswith("fc.")})
        except _BAD_WEIGHTS as error:
            raise InputError(f"{weights} is not a checkpoint of {PYCONV}.") from error
    return Backbone(network, [128 * 2**stage for stage in stages])
