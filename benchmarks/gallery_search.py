"""One search in a large gallery, beside NumPy brute force: time, recall@10 and memory.

The baseline multiplies the query with every float32 vector, held in memory, and picks the best
ten. The gallery is searched through its public interface, in a process of its own.

The vectors are made up. Each is a vehicle model's look, plus the vehicle's, a view's, a camera's
and noise, with variance falling off over the dimensions. Half of the queries are strangers.
"""

import argparse
import multiprocessing
import pkgutil
import re
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from stored import CHUNK, stand_in, store

import samecar
from samecar.arrays import unit_rows
from samecar.gallery import Crop, Gallery
from samecar.model.calibration import CAUTIOUS

CAMERAS = 20
START = 1_750_000_000.0


def make_vectors(crops: int, queries: int, dimension: int) -> tuple[np.ndarray, np.ndarray]:
    """Return a gallery of about ten crops a vehicle, and queries. Row n is from camera n % 20."""
    rng = np.random.default_rng(0)
    spread = np.arange(1, dimension + 1, dtype=np.float32) ** -0.4
    turn = np.linalg.qr(rng.standard_normal((dimension, dimension)))[0].astype(np.float32)

    def looks(count: int, weight: float) -> np.ndarray:
        return rng.standard_normal((count, dimension), np.float32) * (weight * spread)

    models, views, cameras = looks(300, 0.7), looks(8, 0.5), looks(CAMERAS, 0.3)

    def vehicles(count: int) -> np.ndarray:
        return rng.choice(models, count) + looks(count, 0.7)

    def photograph(seen: np.ndarray, first: int = 0) -> np.ndarray:
        scene = rng.choice(views, len(seen)) + cameras[(first + np.arange(len(seen))) % CAMERAS]
        return unit_rows((seen + scene + looks(len(seen), 0.8)) @ turn)

    known, gallery = vehicles(crops // 10 + 1), np.empty((crops, dimension), np.float32)
    for first in range(0, crops, CHUNK):
        rows = gallery[first : first + CHUNK]
        rows[:] = photograph(rng.choice(known, len(rows)), first)
    asked = np.concatenate([rng.choice(known, queries // 2), vehicles(queries - queries // 2)])
    return gallery, photograph(asked)


def build(folder: Path, model: object, vectors: np.ndarray) -> None:
    """Store each vector as a track of its own, a second after the last."""
    crops = [
        Crop(f"{n:016}", f"/crops/{n}.jpg", str(n % CAMERAS), None, str(n), START + n)
        for n in range(len(vectors))
    ]
    store(folder, model, crops, vectors)


def brute_force(vectors: np.ndarray, query: np.ndarray) -> np.ndarray:
    """Return the ten best rows."""
    return np.argpartition(vectors @ query, -10)[-10:]


def timed(search: Callable, queries: np.ndarray, clock: str) -> tuple[list, float]:
    """Return the answers and the median seconds."""
    now, answers, seconds = getattr(time, clock), [], []
    for query in queries:
        started = now()
        answers.append(search(query))
        seconds.append(now() - started)
    return answers, float(np.median(seconds))


def ask(folder: Path, queries: np.ndarray, filters: dict, clock: str) -> tuple[dict, float]:
    """Search under each filter. Also return this process's peak memory in GB, on Linux."""
    gallery, results = Gallery(folder), {}
    for query in -queries:  # Other queries bring the index into memory.
        gallery.search_vectors(query)
    for name, options in filters.items():
        results[name] = timed(lambda q, o=options: gallery.search_vectors(q, **o), queries, clock)
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return results, int(peak[1]) / 1e6


def main() -> None:
    """Build, search and print."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--crops", type=int, default=1_000_000)
    parser.add_argument("--dimension", type=int, default=512)
    parser.add_argument("--queries", type=int, default=100)
    parser.add_argument("--clock", choices=["perf_counter", "process_time"], default="perf_counter")
    parser.add_argument("--baseline", help="module:function(vectors, query), in place of NumPy")
    parser.add_argument("--model", help="take its dimension, so that images can search the gallery")
    parser.add_argument("--keep", type=Path, help="a new folder in which to leave the gallery")
    options = parser.parse_args()
    if options.crops < 1000 * CAMERAS:
        parser.error("the narrowest filter needs 20,000 crops")
    model = samecar.load(options.model) if options.model else stand_in(options.dimension, CAUTIOUS)
    vectors, queries = make_vectors(options.crops, options.queries, model.dimension)

    rows, recent = np.arange(options.crops), options.crops * 99 // 100
    half = [str(camera) for camera in range(CAMERAS // 2)]
    cases = {
        "no filter": ({}, rows),
        "half of the cameras": ({"in_cameras": half}, rows[rows % CAMERAS < len(half)]),
        "one camera": ({"in_cameras": "3"}, rows[3::CAMERAS]),
        "the last 1% of time": ({"after": START + recent}, rows[recent:]),
        "both": (
            {"in_cameras": "0", "after": START + recent},
            rows[recent:][rows[recent:] % CAMERAS == 0],
        ),
    }
    baseline = pkgutil.resolve_name(options.baseline) if options.baseline else brute_force
    _, baseline_seconds = timed(lambda query: baseline(vectors, query), queries[:20], options.clock)
    scores = queries @ vectors.T

    with tempfile.TemporaryDirectory() as scratch:
        folder, now = options.keep or Path(scratch), getattr(time, options.clock)
        started = now()
        build(folder, model, vectors)
        print(f"{options.crops:,} crops stored and indexed in {now() - started:.0f} s")
        filters = {name: case[0] for name, case in cases.items()}
        with multiprocessing.get_context("spawn").Pool(1) as fresh:
            results, gigabytes = fresh.apply(ask, (folder, queries, filters, options.clock))

    print(f"baseline: {baseline_seconds * 1e3:.1f} ms, {vectors.nbytes / 1e9:.2f} GB of vectors")
    for name, (answers, seconds) in results.items():
        allowed = cases[name][1]
        best = allowed[np.argpartition(scores[:, allowed], -10)[:, -10:]]
        found = [
            int(hit.id) in true for hits, true in zip(answers, best, strict=True) for hit in hits
        ]
        print(
            f"{name:20} {seconds * 1e3:6.1f} ms  {baseline_seconds / seconds:5.1f} times faster"
            f"  recall@10 {sum(found) / best.size:.3f}"
        )
    print(f"peak memory of the searching process: {gigabytes:.2f} GB")


if __name__ == "__main__":
    main()
