"""The model card: everything that is stored about a model except its weights."""

from os import PathLike
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from samecar.errors import InputError
from samecar.networks.architecture import TIMM_PREFIX, Architecture

CARD_FILE = "card.json"
WEIGHTS_FILE = "weights.safetensors"
MODEL_IN_RUN = "model"


class Preprocessing(BaseModel):
    """RGB is resized to a square of the architecture's size, scaled to 0 to 1, and normalised."""

    resize: Literal["bilinear"] = "bilinear"
    mean: tuple[float, float, float]
    std: tuple[float, float, float]


class Card(BaseModel):
    """The contents of `card.json`."""

    format: int = 2
    architecture: Architecture
    preprocessing: Preprocessing
    calibration: dict[str, Any] | None = None
    """Thresholds for "no match" in older models. A gallery now learns its own."""
    made: dict[str, Any] = {}
    """How it was made, for people to read. It names no file and no camera."""


def is_timm_name(source: str | PathLike[str]) -> bool:
    """Whether this names a timm model. A folder of that name comes first."""
    return str(source).startswith(TIMM_PREFIX) and not Path(source).exists()


def model_folder(path: Path) -> Path:
    """Find the model in a model's folder or a run's."""
    for folder in (path, path / MODEL_IN_RUN):
        if (folder / CARD_FILE).is_file():
            return folder
    if (path / "run.json").is_file():
        raise InputError(f"{path}: this run has not finished. Repeat its command to resume it.")
    raise InputError(
        f"{path} is not a run, a model's folder, or a name like timm/resnet18.a1_in1k."
    )
