"""From a model's name to a checked ONNX file, with its host's settings beside it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from samecar.arrays import Floats, Pixels
from samecar.data.crops import Crops
from samecar.data.images import to_square
from samecar.data.read import read
from samecar.data.splits import for_learning
from samecar.data.streaming import stream
from samecar.errors import InputError, SamecarError, needs_extra
from samecar.export.hosts import host_named
from samecar.model import load
from samecar.networks.telemetry import no_telemetry
from samecar.outputs import check_output
from samecar.progress import say
from samecar.storage import replacing
from samecar.wording import plural

FEWEST_CROPS = 16
_CALIBRATION_CROPS, _CHECKING_CROPS = 128, 100
_WORST_FP32, _MEAN_INT8 = 0.9999, 0.97


@dataclass(frozen=True)
class Exported:
    """The files written, and the cosine of each checked embedding with the library's."""

    file: Path
    settings: Path | None
    agreement: Floats


@no_telemetry()
def export(
    model: str | Path,
    out: Path,
    *,
    host: str = "onnxruntime",
    int8: str | Path | None = None,
    pattern: str | None = None,
) -> Exported:
    """Write `out`, unless it fails its check. `int8` names the crops to calibrate on."""
    target = host_named(host)
    check_output(out, suffix=".onnx", inputs=[model, int8])
    settings = out.with_suffix(f".{target.name}.yaml")
    if target.settings:
        check_output(settings, inputs=[model, int8])
    if int8 and not target.runs_int8:
        raise InputError(f"--int8 is for onnxruntime on a CPU, and {host} runs TensorRT.")
    crops = _sample(int8, pattern) if int8 else None
    with needs_extra("export"):
        from samecar.export import checking, graph
    loaded = load(model, "cpu")
    pixels = checking.patterns(loaded.size) if crops is None else _pixels(crops, loaded.size)

    with replacing(out) as partial:
        say("Tracing the network")
        with needs_extra("export"):
            proto = graph.to_onnx(loaded, target)
        if int8:
            say(f"Calibrating on {plural(len(pixels[:_CALIBRATION_CROPS]), 'crop')}")
            from samecar.export.quantising import to_int8

            family = loaded.card.architecture.family
            proto = to_int8(proto, target, pixels[:_CALIBRATION_CROPS], family)
        partial.write_bytes(proto.SerializeToString())
        say("Checking it against the library")
        agreement = checking.agreement(partial, target, loaded, pixels[-_CHECKING_CROPS:])
        _require(agreement, out, is_int8=bool(int8))

    if not (text := target.configuration(out, loaded.size, loaded.dimension)):
        return Exported(out, None, agreement)
    with replacing(settings) as partial:
        partial.write_text(text, encoding="utf-8")
    return Exported(out, settings, agreement)


def _sample(data: str | Path, pattern: str | None) -> Crops:
    crops = for_learning(read(data, pattern))
    if len(crops) < FEWEST_CROPS:
        raise InputError(f"{data}: int8 needs {FEWEST_CROPS} crops or more, not {len(crops)}.")
    order = np.random.default_rng(0).permutation(len(crops))
    return crops.take(order[: _CALIBRATION_CROPS + _CHECKING_CROPS])


def _pixels(crops: Crops, size: int) -> Pixels:
    return np.stack([to_square(image, size) for batch in stream(crops) for image in batch.images])


def _require(agreement: Floats, out: Path, *, is_int8: bool) -> None:
    found, least = (agreement.mean(), _MEAN_INT8) if is_int8 else (agreement.min(), _WORST_FP32)
    if not found >= least:
        advice = " This network loses too much in int8: export it without." if is_int8 else ""
        raise SamecarError(
            f"{out} was not written: its embeddings have a cosine of {found:.4f} with the "
            f"library's, and {least} is needed.{advice}"
        )
