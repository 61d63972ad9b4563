"""Embedding beside the same model in other runtimes: speed, error, and mAP on labelled crops.

    python -m benchmarks.embedding MODEL UNLABELLED LABELLED

Each contender gets crops that are already decoded and resized, except in the last row. OpenVINO is
timed if it is installed; `pip install --no-deps openvino` leaves its telemetry package out.
"""

import argparse
import copy
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch

from benchmarks.isolated import clock
from samecar.arrays import Floats, Pixels
from samecar.data.read import read
from samecar.data.splits import for_scoring
from samecar.evaluation.protocols import score_test_set
from samecar.export.checking import runner
from samecar.export.hosts import host_named
from samecar.model import Model, load
from samecar.model.inference import Encoder
from samecar.model.pixels import square_batches
from samecar.networks.hardware import Hardware
from samecar.threads import spans, thread_count
from samecar.workflows.embed import embed_crops
from samecar.workflows.export import export

HOST, BATCH = host_named("onnxruntime"), 16


def in_batches(encoder: Encoder) -> Encoder:
    """Feed a runtime the batches that suit it."""
    return lambda pixels: np.vstack([encoder(pixels[at]) for at in spans(len(pixels), BATCH)])


def openvino(file: Path) -> Encoder:
    """Run a file with a fixed shape and one request a core, in bf16 where the CPU has it."""
    import openvino as ov

    graph = ov.Core().read_model(file)
    graph.reshape([BATCH // 4, *(side.get_length() for side in graph.input().partial_shape[1:])])
    options = {"PERFORMANCE_HINT": "THROUGHPUT", "INFERENCE_NUM_THREADS": thread_count()}
    queue = ov.AsyncInferQueue(ov.compile_model(graph, "CPU", options))
    rows: dict[int, Floats] = {}
    queue.set_callback(lambda request, at: rows.update({at: request.output_tensors[0].data.copy()}))

    def encode(pixels: Pixels) -> Floats:
        rows.clear()
        for at in spans(len(pixels), BATCH // 4):
            queue.start_async(HOST.batch(pixels[at]), at.start)
        queue.wait_all()
        return np.vstack([rows[at] for at in sorted(rows)])

    return encode


def compiled(model: Model) -> Encoder:
    """With frozen weights, torch.compile uses oneDNN's fused and packed convolutions."""
    network = copy.deepcopy(model.network).to(memory_format=torch.channels_last)
    function = torch.compile(network, dynamic=False, options={"freezing": True})
    return in_batches(lambda pixels: Hardware.of("cpu").apply(function, pixels))


def peers(options: argparse.Namespace, model: Model, folder: Path) -> Iterator[tuple[str, Encoder]]:
    """Yield each other way to run the model."""
    for kind, calibration in [("float", None), ("int8", options.unlabelled)]:
        file = export(options.model, folder / f"{kind}.onnx", int8=calibration).file
        yield f"onnxruntime, {kind}", in_batches(runner(file, HOST))
        if find_spec("openvino"):
            yield f"OpenVINO, {kind}", openvino(file)
    if options.compile:
        yield "torch.compile", compiled(model)


def best_of(action: Callable[[], Floats], repeats: int) -> tuple[Floats, float]:
    """Return the result and the least time."""
    times = []
    for _ in range(repeats):
        start, result = clock(), action()
        times.append(clock() - start)
    return result, min(times)


def main() -> None:
    """Print a row for each way to embed."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("unlabelled", help="crops to calibrate int8 on")
    parser.add_argument("labelled", help="crops to time and score, all against all")
    parser.add_argument("--images", type=int, default=640)
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--compile", action="store_true", help="takes a minute more")
    options = parser.parse_args()
    model, crops = load(options.model, "cpu"), read(options.labelled, need_labels=True)
    crops = crops.take(np.arange(min(options.images, len(crops)) // BATCH * BATCH))
    pixels = np.vstack(list(square_batches(crops.files, None, False, model.size)))
    exact = Hardware(torch.device("cpu"), bf16=False).apply(model.network, pixels[: 4 * BATCH])
    test = for_scoring(crops)

    def show(name: str, encoder: Encoder) -> None:
        encoder(pixels[:BATCH])
        rows, seconds = best_of(lambda: encoder(pixels), options.repeats)
        error = np.linalg.norm(rows[: len(exact)] - exact, axis=1).mean()
        score = score_test_set(test, rows).mAP
        print(f"{name:32}{len(rows) / seconds:9.0f}{error:9.4f}{score:7.1f}", flush=True)

    print(f"{len(pixels)} crops\n{'':32}{'a second':>9}{'error':>9}{'mAP':>7}")
    show("samecar", model.embed_pixels)
    with TemporaryDirectory() as folder:
        for name, encoder in peers(options, model, Path(folder)):
            show(name, encoder)
    show("samecar, from files", lambda _: embed_crops(model, crops)[1])


if __name__ == "__main__":
    main()
