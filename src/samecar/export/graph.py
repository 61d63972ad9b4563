"""From a model to an ONNX graph that takes what a host sends."""

import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from samecar.export.hosts import Host
from samecar.model import Model
from samecar.networks.embedder import Embedder

INPUT, OUTPUT = "images", "embeddings"
BACKBONE = "backbone/"
"""How the names of the backbone's nodes begin."""

_OPSET = 18


class _Hosted(nn.Module):
    """Undoes the host's preprocessing, since the network has its own."""

    mean: Tensor
    std: Tensor

    def __init__(self, network: Embedder, host: Host) -> None:
        super().__init__()
        self.network = network
        self.oversampling = host.oversampling
        self.register_buffer("mean", torch.tensor(host.mean).float().view(3, 1, 1))
        self.register_buffer("std", torch.tensor(host.std).float().view(3, 1, 1))

    def forward(self, images: Tensor) -> Tensor:
        if self.oversampling > 1:
            images = F.avg_pool2d(images, self.oversampling)
        return self.network(images * self.std + self.mean)


def to_onnx(model: Model, host: Host) -> onnx.ModelProto:
    """Trace the model, with a free batch size."""
    side = model.size * host.oversampling
    arguments = _Hosted(model.network, host).eval(), (torch.zeros(2, 3, side, side),)
    # The exporters warn of their own internals, which a user can do nothing about.
    with warnings.catch_warnings(action="ignore"), TemporaryDirectory() as folder:
        torch.onnx.export(
            *arguments,
            file := Path(folder, "graph.onnx"),
            input_names=[INPUT],
            output_names=[OUTPUT],
            dynamic_axes={INPUT: {0: "batch"}, OUTPUT: {0: "batch"}},
            opset_version=_OPSET,
            verbose=False,
            # The older exporter is many times faster, but cannot trace every network.
            dynamo=not model.card.architecture.is_standard,
        )
        proto = onnx.load(file)
    # Some exporters leave the batch unnamed, or the width unknown.
    inputs, outputs = (
        end[0].type.tensor_type.shape.dim for end in (proto.graph.input, proto.graph.output)
    )
    inputs[0].dim_param = outputs[0].dim_param = "batch"
    outputs[1].dim_value = model.dimension
    _drop_tracing_notes(proto.graph)
    proto.ir_version = onnx.helper.find_min_ir_version_for(proto.opset_import)
    onnx.helper.set_model_props(
        proto,
        {
            "samecar_model": model.fingerprint,
            "samecar_host": host.name,
            "samecar_input": f"RGB stretched to {side} x {side}, as (x / 255 - {host.mean}) "
            f"/ {host.std}",
        },
    )
    return proto


def _drop_tracing_notes(graph: onnx.GraphProto) -> None:
    """They hold stack traces, with this machine's paths. Mark the backbone's nodes first."""
    for node in graph.node:
        scopes = [node.name.replace("/", "."), *(note.value for note in node.metadata_props)]
        if any(".backbone" in scope for scope in scopes):
            node.name = BACKBONE + node.name
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info):
        part.ClearField("metadata_props")
    for weights in graph.initializer:
        weights.ClearField("metadata_props")
