"""How long each question to a large gallery takes. Make one with stored.py, and `link` it.

The vector index is set beside NumPy brute force, which multiplies the query with every float32
embedding, held in memory. A query is a stored embedding with noise. `identify` adds its tracks to
the gallery, with the embedding of a blank image replaced by such a query.
"""

import argparse
import resource
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

from samecar.arrays import Floats, unit_rows
from samecar.gallery import Gallery
from samecar.gallery.matching import NEAREST


def timed(name: str, work: Callable[[Any], Any], inputs: Iterable[Any], clock: str) -> list[Any]:
    """Print the median and the longest time of all but the first call, and return the answers."""
    now, answers, seconds = getattr(time, clock), [], []
    for each in inputs:
        started = now()
        answers.append(work(each))
        seconds.append(now() - started)
    median, longest = 1e3 * np.median(seconds[1:]), 1e3 * max(seconds[1:])
    print(f"{name:44}{median:8.1f} ms, at most {longest:.0f}", flush=True)
    return answers


def time_pages(gallery: Gallery, clock: str) -> None:
    """Time what the pages ask."""
    first, last = gallery.period()
    leg = gallery.random_legs(1)[0]
    ends, middle = (leg.first.camera, leg.second.camera), (first + last) / 2
    questions = {
        "tracks, newest": gallery.tracks,
        "tracks by camera, class, colour and time": lambda: gallery.tracks(
            in_cameras=ends, vehicle_class="bus", colour="red", after=middle
        ),
        "tracks by colour and time": lambda: gallery.tracks(colour="red", after=first),
        "a vehicle": lambda: gallery.vehicle(leg.first.vehicle),
        "legs between two cameras": lambda: gallery.legs(*ends),
        "trips between two cameras": lambda: gallery.trips(*ends),
        "doubtful legs": gallery.doubtful_legs,
        "random legs": gallery.random_legs,
        "camera summaries": gallery.camera_summaries,
        "a verdict": lambda: gallery.judge(leg.first.id, leg.second.id, None),
    }
    for name, question in questions.items():
        timed(name, lambda _, ask=question: ask(), range(4), clock)


def time_searches(gallery: Gallery, count: int, clock: str) -> Floats:
    """Time searches and `identify`, and return the queries."""
    tracks = [leg.second for leg in gallery.random_legs(count)]
    embeddings, random = gallery.store.embeddings, np.random.default_rng(len(gallery))
    with gallery.store.database.reading() as db:
        found = embeddings.get(db, [track.id for track in tracks])
    stored = np.array([found[track.id] for track in tracks])
    queries = unit_rows(stored + unit_rows(random.standard_normal(stored.shape, np.float32)))
    first, last = gallery.period()
    camera = tracks[0].camera
    for name, options in {
        "a photo alone": {},
        "in one camera": {"in_cameras": camera},
        "in the last 1% of the time": {"after": last - (last - first) / 100},
        "with camera and time": {"camera": camera, "time": last},
    }.items():
        timed(
            f"search, {name}", lambda q, o=options: gallery.search_vectors(q, **o), queries, clock
        )
    timed("search by a stored crop", lambda t: gallery.search_stored(t.id), tracks, clock)

    def identify(row: int) -> None:
        gallery.model.embed = lambda images: queries[row : row + 1]
        image = random.integers(256, size=(96, 128, 3), dtype=np.uint8)
        gallery.identify(image, camera=tracks[row].camera, time=last + row)

    timed("identify, without embedding", identify, range(count), clock)
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB")
    return queries


def compare_index(gallery: Gallery, queries: Floats, clock: str) -> None:
    """Time the index and brute force, and print how many of the true ten the index finds."""
    embeddings = gallery.store.embeddings
    rows = embeddings.table.lance.search().select(["id", "vector"]).limit(None).to_arrow()
    ids = np.array(rows["id"].to_pylist())
    vectors = np.asarray(rows["vector"].combine_chunks().flatten()).reshape(len(ids), -1)
    best = timed("brute force", lambda q: np.argpartition(vectors @ q, -10)[-10:], queries, clock)
    with gallery.store.database.reading() as db:
        near = timed(
            "the index", lambda q: embeddings.nearest(db, q, 3 * NEAREST, None), queries, clock
        )
    recall = np.mean(
        [id in found for true, found in zip(best, near, strict=True) for id in ids[true]]
    )
    print(f"of the true 10 nearest, the index's candidates hold {recall:.1%}")


def main() -> None:
    """Print each time."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gallery", type=Path)
    parser.add_argument("--queries", type=int, default=30)
    parser.add_argument("--clock", choices=["perf_counter", "process_time"], default="perf_counter")
    options = parser.parse_args()
    gallery = Gallery(options.gallery)
    print(f"{len(gallery):,} crops")
    time_pages(gallery, options.clock)
    compare_index(gallery, time_searches(gallery, options.queries, options.clock), options.clock)


if __name__ == "__main__":
    main()
