"""How fast `score` is on synthetic features the size of VERI-Wild's largest test.

The baseline is the usual procedure in NumPy: one product, then a sort for each query. It is timed
on a sample of the queries and scaled to all of them. Every time includes the distances. Memory is
the whole process's peak, less the features. Run from the repository's root:

    python -m benchmarks.scoring
"""

import argparse
from pkgutil import resolve_name

import numpy as np

from benchmarks.isolated import Timed, alone, timed
from benchmarks.synthetic import vehicles
from samecar.arrays import Floats, Ints
from samecar.evaluation.metrics import score

IMAGES_PER_VEHICLE, SAMPLE = 14, 500


def ours(queries: Floats, gallery: Floats, **labels: Ints) -> float:
    """Return mAP."""
    return score(queries, gallery, **labels).mAP


def reranked(queries: Floats, gallery: Floats, **labels: Ints) -> float:
    """Return mAP after re-ranking."""
    return score(queries, gallery, **labels, rerank=True).mAP


def plain(queries: Floats, gallery: Floats, **labels: Ints) -> float:
    """The baseline."""
    precisions = []
    for query, similarities in enumerate(queries @ gallery.T):
        order = np.argsort(-similarities)
        right = labels["gallery_ids"][order] == labels["query_ids"][query]
        junk = right & (labels["gallery_cameras"][order] == labels["query_cameras"][query])
        ranks = np.flatnonzero(right[~junk]) + 1
        if len(ranks):
            precisions.append(np.mean(np.arange(1, len(ranks) + 1) / ranks))
    return 100 * float(np.mean(precisions))


def run(name: str, options: argparse.Namespace, asking: int) -> Timed:
    """Time the named function on the first `asking` queries, and scale to all of them."""
    function, count = resolve_name(name), options.queries
    rows, ids, cameras = vehicles(count + options.gallery, options.width, IMAGES_PER_VEHICLE, 1)
    labels = {"query_ids": ids[:asking], "query_cameras": cameras[:asking]}
    labels |= {"gallery_ids": ids[count:], "gallery_cameras": cameras[count:]}
    result, seconds, gigabytes = timed(function, rows[:asking], rows[count:], **labels)
    return Timed(result, seconds * count / asking, gigabytes - rows.nbytes / 1e9)


def main() -> None:
    """Print each contender's figures."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--queries", type=int, default=10_000)
    parser.add_argument("--gallery", type=int, default=128_517)
    parser.add_argument("--width", type=int, default=2048)
    parser.add_argument("--rerank", action="store_true", help="time re-ranking too")
    parser.add_argument(
        "--against", metavar="MODULE:FUNCTION", help="takes what `score` takes, and returns mAP"
    )
    options = parser.parse_args()

    print(f"{options.queries:,} queries, {options.gallery:,} images, {options.width} channels")
    sample = min(SAMPLE, options.queries)
    baseline = alone(run, "benchmarks.scoring:plain", options, sample).seconds
    print(f"  {'baseline, scaled':18}{baseline:7.1f} s")
    contenders = {
        "samecar": "benchmarks.scoring:ours",
        "re-ranked": options.rerank and "benchmarks.scoring:reranked",
        "outside": options.against,
    }
    runs = {}
    for name in filter(contenders.get, contenders):
        mean_precision, seconds, gigabytes = runs[name] = alone(
            run, contenders[name], options, options.queries
        )
        print(
            f"  {name:18}{seconds:7.1f} s {gigabytes:6.2f} GB beyond the features, "
            f"mAP {mean_precision:.3f}, {baseline / seconds:.1f} x the baseline's speed",
            flush=True,
        )
    if options.against:
        ratio = runs["outside"].seconds / runs["samecar"].seconds
        print(f"  {options.against} takes {ratio:.1f} x our time")


if __name__ == "__main__":
    main()
