"""Learn a model from crops, without labels or with them."""

from pathlib import Path
from time import perf_counter
from typing import TypedDict, Unpack

from samecar.methods.settings import Preset
from samecar.model import Model
from samecar.settings import Layer
from samecar.workflows.learning import learn
from samecar.workflows.order import Order, Place


class Options(TypedDict, total=False):
    """The options of `adapt` and `train`, as on the command line. `start` is `--from`."""

    pattern: str | None
    source: Place | None
    source_pattern: str | None
    start: Place | None
    method: str | None
    preset: Preset | None
    minutes: float | None
    seed: int | None
    monitor: Place | None
    monitor_pattern: str | None
    boxes: Place | None
    settings: Layer | None


def adapt(target: Place, out: Place, **options: Unpack[Options]) -> Model:
    """Learn from unlabelled crops, and write the model and `report.html` in the folder `out`.

    Any labels in `target` are dropped first. Calling it again resumes the run.
    """
    began = perf_counter()
    return learn(Order.take("adapt", target, **options), Path(out), began)


def train(data: Place, out: Place, **options: Unpack[Options]) -> Model:
    """Learn from crops whose vehicles are known. Otherwise the same as `adapt`."""
    began = perf_counter()
    return learn(Order.take("train", data, **options), Path(out), began)
