"""Exports in onnxruntime: their speed, and the mAP that they lose on labelled crops.

The baseline is the model's own network in plain fp32 PyTorch, on the same CPU threads. Crops
are decoded and resized beforehand, and scored all against all.
"""

import argparse
import pkgutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch

from samecar.arrays import Floats, Pixels
from samecar.data.decoding import decode
from samecar.data.read import read
from samecar.data.splits import for_scoring
from samecar.evaluation.protocols import score_test_set
from samecar.export.checking import runner
from samecar.export.hosts import host_named
from samecar.model import load
from samecar.workflows.export import export

Embed = Callable[[Pixels], Floats]


def in_batches(embed: Embed, pixels: Pixels, batch: int) -> Floats:
    """Embed all the crops."""
    return np.concatenate([embed(pixels[at : at + batch]) for at in range(0, len(pixels), batch)])


def main() -> None:
    """Print a row for each way to embed."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("calibration", help="unlabelled crops, for int8")
    parser.add_argument("test", help="labelled crops")
    parser.add_argument("--images", type=int, help="use only the first so many of TEST")
    parser.add_argument("--batch", type=int, default=16)
    parser.add_argument("--outside", help="module:function from N x S x S x 3 bytes to embeddings")
    options = parser.parse_args()
    model, host = load(options.model), host_named("onnxruntime")

    @torch.inference_mode()
    def plain(pixels: Pixels) -> Floats:
        return model.network(torch.from_numpy(host.batch(pixels))).numpy()

    ways: dict[str, Embed] = {"PyTorch, fp32": plain, "the library": model.embed_pixels}
    if options.outside:
        ways[options.outside] = pkgutil.resolve_name(options.outside)
    with tempfile.TemporaryDirectory() as folder:
        for name, mirror in [("int8", True), ("int8, no mirror", False)]:
            file = Path(folder, f"{name}.onnx")
            done = export(options.model, file, int8=options.calibration, mirror=mirror)
            ways[f"ONNX, {name}"] = runner(done.file, host)
        crops = read(options.test, need_labels=True)
        decoded = decode(
            crops.take(np.arange(len(crops))[: options.images]), model.size, Path(folder)
        )
        test, pixels = for_scoring(decoded.crops), np.array(decoded.pixels)

    print(f"{len(pixels):,} crops at {model.size} px, batch {options.batch}")
    print(
        f"{'':22}{'a second':>9}{'times':>7}{'by CPU time':>13}{'mAP':>7}{'lost':>7}{'cosine':>8}"
    )
    baseline = None
    for name, embed in ways.items():
        embed(pixels[: options.batch])
        wall, cpu = time.perf_counter(), time.process_time()
        found = in_batches(embed, pixels, options.batch)
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        score = score_test_set(test, found).mAP
        base_wall, base_cpu, base_score, exact = baseline = baseline or (wall, cpu, score, found)
        cosine = (found * exact).sum(1).mean() if found.shape == exact.shape else np.nan
        print(
            f"{name:22}{len(pixels) / wall:9.0f}{base_wall / wall:7.2f}{base_cpu / cpu:13.2f}"
            f"{score:7.2f}{base_score - score:7.2f}{cosine:8.4f}"
        )


if __name__ == "__main__":
    main()
