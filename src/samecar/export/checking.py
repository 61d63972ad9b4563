"""Run an exported graph, and hold its embeddings against the library's."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from PIL import Image

from samecar.arrays import Floats, Pixels
from samecar.data.images import to_square
from samecar.export.graph import INPUT, OUTPUT
from samecar.export.hosts import Host
from samecar.model import Model
from samecar.networks.hardware import Hardware

BATCH_SIZES = (1, 14, 100)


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
    """Say for each crop, at each batch size, how near the file is to the library in fp32.

    That is the cosine of the two embeddings, less what a wrong length costs. 1 is the same.
    """
    exact = Hardware(torch.device("cpu"), bf16=False)
    parts = np.array_split(pixels, -(-len(pixels) // exact.batch_size(model.size)))
    expected = np.concatenate([exact.apply(model.network, part) for part in parts])
    run = runner(file, host)
    batches = [np.arange(size) % len(pixels) for size in BATCH_SIZES]
    errors = np.concatenate([run(pixels[rows]) - expected[rows] for rows in batches])
    return 1 - np.square(errors).sum(axis=1) / 2


def patterns(size: int) -> Pixels:
    """Make crops of coloured patches, from 8 to 400 pixels a side, to check with."""
    random = np.random.default_rng(0)
    images = (
        Image.fromarray(random.integers(0, 256, (6, 6, 3), np.uint8)).resize((width, height))
        for width, height in random.integers(8, 400, (max(BATCH_SIZES), 2)).tolist()
    )
    return np.stack([to_square(image, size) for image in images])
