"""Eight-bit weights and activations for the backbone. Pooling and the neck stay in fp32."""

import logging
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import onnx
from onnxruntime.quantization import CalibrationDataReader, QuantType, quantize_static

from samecar.arrays import Floats, Pixels
from samecar.export.graph import BACKBONE, INPUT
from samecar.export.hosts import Host

_LAYERS = ("Conv", "Add", "Relu", "MaxPool")
_BATCH = 8


class _Batches(CalibrationDataReader):
    def __init__(self, batches: Iterator[Floats]) -> None:
        self._inputs = ({INPUT: batch} for batch in batches)

    def get_next(self) -> dict[str, Floats] | None:
        return next(self._inputs, None)


def to_int8(graph: onnx.ModelProto, host: Host, pixels: Pixels) -> onnx.ModelProto:
    """Quantise, with each activation's range taken from these crops."""
    batches = (
        host.batch(pixels[start : start + _BATCH]) for start in range(0, len(pixels), _BATCH)
    )
    logging.getLogger().addFilter(_is_news)
    with TemporaryDirectory() as folder:
        plain, quantised = Path(folder, "fp32.onnx"), Path(folder, "int8.onnx")
        onnx.save(graph, plain)
        quantize_static(
            plain,
            quantised,
            _Batches(batches),
            nodes_to_quantize=[n.name for n in graph.graph.node if n.name.startswith(BACKBONE)],
            op_types_to_quantize=list(_LAYERS),
            activation_type=QuantType.QUInt8,
            weight_type=QuantType.QInt8,
            per_channel=True,
            # Without VNNI, x86 adds two products in 16 bits, which full 8-bit weights overflow.
            reduce_range=True,
        )
        return onnx.load(quantised)


def _is_news(record: logging.LogRecord) -> bool:
    """Drop onnxruntime's advice to fold and infer shapes first, which the exporter has done."""
    return "pre-processing before quantization" not in str(record.msg)
