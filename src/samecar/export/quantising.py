"""Eight-bit weights and activations for the backbone. Pooling and all after it stay in fp32."""

import logging
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
from onnx import numpy_helper

from samecar.arrays import Floats, Pixels
from samecar.export.checking import open_session
from samecar.export.graph import BACKBONE, INPUT
from samecar.export.hosts import Host
from samecar.networks.convnext_layout import SIZES
from samecar.networks.telemetry import no_telemetry

with no_telemetry():
    from onnxruntime.quantization import CalibrationDataReader, QuantType, quantize_static

_LAYERS = ("Conv", "Add", "Relu", "MaxPool")
# A ConvNeXt's residual stream has outliers that 8 bits cannot hold, and its work is in its MLPs.
_CONVNEXT_LAYERS = ("MatMul",)
_BATCH = 8


class _Batches(CalibrationDataReader):
    def __init__(self, batches: list[Floats]) -> None:
        self._inputs = ({INPUT: batch} for batch in batches)

    def get_next(self) -> dict[str, Floats] | None:
        return next(self._inputs, None)


def to_int8(graph: onnx.ModelProto, host: Host, pixels: Pixels, family: str) -> onnx.ModelProto:
    """Quantise, with each activation's range taken from these crops."""
    batches = [host.batch(pixels[at : at + _BATCH]) for at in range(0, len(pixels), _BATCH)]
    logging.getLogger().addFilter(_is_news)
    with TemporaryDirectory() as folder, ExitStack() as stack:
        stack.callback(logging.getLogger().removeFilter, _is_news)
        plain, rounded = Path(folder, "fp32.onnx"), Path(folder, "int8.onnx")
        onnx.save(graph, plain)
        quantize_static(
            plain,
            rounded,
            _Batches(batches),
            nodes_to_quantize=[n.name for n in graph.graph.node if n.name.startswith(BACKBONE)],
            op_types_to_quantize=list(_CONVNEXT_LAYERS if family in SIZES else _LAYERS),
            extra_options={"OpTypesToExcludeOutputQuantization": list(_CONVNEXT_LAYERS)},
            activation_type=QuantType.QUInt8,
            weight_type=QuantType.QInt8,
            per_channel=True,
            # Without VNNI, x86 adds two products in 16 bits, which full 8-bit weights overflow.
            reduce_range=True,
        )
        quantised = onnx.load(rounded)
    # Rounded weights shift every image's features alike, which the neck can take away again.
    _shift_neck(quantised, _mean_pooled(quantised, batches) - _mean_pooled(graph, batches))
    return quantised


def _neck(model: onnx.ModelProto) -> onnx.NodeProto:
    return next(node for node in model.graph.node[::-1] if node.op_type == "BatchNormalization")


def _mean_pooled(model: onnx.ModelProto, batches: list[Floats]) -> Floats:
    pooled = _neck(model).input[0]
    model.graph.output.add(name=pooled)
    session = open_session(model.SerializeToString())
    model.graph.output.pop()
    return np.concatenate([session.run([pooled], {INPUT: batch})[0] for batch in batches]).mean(0)


def _shift_neck(model: onnx.ModelProto, shift: Floats) -> None:
    neck, nodes = _neck(model), model.graph.node
    model.graph.initializer.append(numpy_helper.from_array(shift, "rounding_shift"))
    correction = onnx.helper.make_node("Sub", [neck.input[0], "rounding_shift"], ["corrected"])
    neck.input[0] = "corrected"
    nodes.insert(list(nodes).index(neck), correction)


def _is_news(record: logging.LogRecord) -> bool:
    """Drop onnxruntime's advice to fold and infer shapes first, which the exporter has done."""
    return "pre-processing before quantization" not in str(record.msg)
