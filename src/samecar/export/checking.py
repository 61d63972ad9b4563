"""Run an exported graph, and compare its embeddings with the library's."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from samecar.arrays import Floats, Pixels
from samecar.data.images import to_square
from samecar.export.graph import INPUT, OUTPUT
from samecar.export.hosts import Host
from samecar.model import Model
from samecar.model.inference import encoder_for
from samecar.networks.hardware import Hardware
from samecar.networks.telemetry import no_telemetry

with no_telemetry():
    import onnxruntime

_BATCH_SIZES = (1, 7)
"""The first batches of a check. The last one takes the other crops."""


@no_telemetry()
def open_session(graph: Path | bytes) -> onnxruntime.InferenceSession:
    """Load a graph on the CPU, with as many threads as torch may use."""
    onnxruntime.disable_telemetry_events()  # For Windows, whose own channel ignores the variable.
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])


def runner(file: Path, host: Host) -> Callable[[Pixels], Floats]:
    """Return what embeds square crops with this file."""
    session = open_session(file)
    return lambda pixels: session.run([OUTPUT], {INPUT: host.batch(pixels)})[0]


def agreement(file: Path, host: Host, model: Model, pixels: Pixels) -> Floats:
    """Return the cosine of the file's embedding with the library's, by crop and batch size.

    It is computed from their distance, so an embedding of the wrong length also lowers it.
    """
    expected = encoder_for(model.network, Hardware(torch.device("cpu"), bf16=False))(pixels)
    run = runner(file, host)
    batches = np.split(np.arange(len(pixels)), np.cumsum(_BATCH_SIZES))
    errors = np.concatenate([run(pixels[rows]) - expected[rows] for rows in batches])
    return 1 - np.square(errors).sum(axis=1) / 2


def patterns(size: int) -> Pixels:
    """Make crops of coloured patches, from 8 to 400 pixels a side, to check with."""
    random = np.random.default_rng(0)
    images = (
        Image.fromarray(random.integers(0, 256, (6, 6, 3), np.uint8)).resize((width, height))
        for width, height in random.integers(8, 400, (32, 2)).tolist()
    )
    return np.stack([to_square(image, size) for image in images])
