"""Loading an object detector through transformers, and making it quick on one image at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from torch import Tensor, nn

from samecar.errors import InputError, needs_extra, some
from samecar.networks.hardware import Hardware
from samecar.networks.telemetry import no_telemetry

with needs_extra("video"):
    import transformers

_EPSILON = 1e-5  # Frozen BatchNorm's.


def load(name: str) -> tuple[Any, Any]:
    """Return the model and its image processor. No code from the hub is ever run."""
    source = str(Path(name).expanduser()) if name.startswith("~") else name
    # The hub is asked only for what is not here yet, so a machine with no network never waits.
    for local_files_only in (True, False):
        try:
            with no_telemetry(), _quiet(), torch.random.fork_rng(devices=[]):
                return _load(source, local_files_only=local_files_only, trust_remote_code=False)
        except (OSError, ValueError, RuntimeError, SafetensorError) as error:
            cause = str(error).partition("\n")[0].rstrip(".")
    raise InputError(
        f"The detector {name} could not be loaded: {cause}. --detector takes the name of an object "
        "detection model on huggingface.co, or a folder with its config.json, "
        "preprocessor_config.json and model.safetensors."
    )


def _load(source: str, **options: Any) -> tuple[Any, Any]:
    model, report = transformers.AutoModelForObjectDetection.from_pretrained(
        source, use_kernels=False, output_loading_info=True, **options
    )
    if missing := report["missing_keys"]:  # They would be left random.
        raise ValueError(f"its weights lack {some(sorted(missing), 2)}")
    return model, transformers.AutoImageProcessor.from_pretrained(source, **options)


@contextmanager
def _quiet() -> Iterator[None]:
    logging = transformers.logging
    level, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if had_bars:
            logging.enable_progress_bar()


def speed_up(model: Any, hardware: Hardware) -> nn.Module:
    """Fold BatchNorm, and cast the weights to bf16 once where autocast would at every call."""
    model.eval().requires_grad_(False)
    for block in list(model.modules()):
        for (_, layer), (name, norm) in pairwise(list(block.named_children())):
            if type(layer) is nn.Conv2d and type(norm).__name__.endswith("FrozenBatchNorm2d"):
                layer.weight, layer.bias = nn.utils.fuse_conv_bn_weights(
                    layer.weight, layer.bias, norm.running_mean, norm.running_var, _EPSILON,
                    norm.weight, norm.bias,
                )  # fmt: skip
                block.set_submodule(name, nn.Identity())
    model.to(hardware.device, memory_format=torch.channels_last)
    for name, layer in list(model.named_modules()) if hardware.bf16 else ():
        if isinstance(layer, nn.Linear) and layer.out_features == 4:
            model.set_submodule(name, _FullPrecision(layer))
        elif isinstance(layer, nn.Conv2d | nn.Linear):
            layer.bfloat16()
    return model


class _FullPrecision(nn.Sequential):
    """For the layer that gives boxes, which bf16 would round to several pixels."""

    def forward(self, features: Tensor) -> Tensor:
        with torch.autocast(features.device.type, enabled=False):
            return super().forward(features.float())
