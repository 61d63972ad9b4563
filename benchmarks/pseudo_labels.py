"""How fast `pseudo_labels` is, in how much memory, and how close its neighbours are to exact ones.

The baseline is a plain float32 neighbour search in NumPy, which is only the first step of the
usual procedure. It is timed on a sample of the rows and scaled to all of them. Peak memory is the
whole process's, features included. Run from the repository's root:

    python -m benchmarks.pseudo_labels
"""

import argparse
from pkgutil import resolve_name
from unittest.mock import patch

import numpy as np

from benchmarks.isolated import Timed, alone, timed
from benchmarks.synthetic import vehicles
from samecar.arrays import Floats, Ints, unit_rows
from samecar.neighbours import clustering

K1, SAMPLE = 30, 500


def features_for(options: argparse.Namespace, count: int) -> Floats:
    """Return the same unit rows in every process."""
    if options.features:
        return unit_rows(np.load(options.features)["embeddings"])
    return vehicles(count, options.width, options.images_per_vehicle, options.decay)[0]


def plain_search(asking: Floats, features: Floats) -> Ints:
    """The baseline."""
    return np.array([np.argpartition(row, -K1)[-K1:].copy() for row in asking @ features.T])


def run_ours(
    options: argparse.Namespace, count: int, partitions: int
) -> tuple[Timed, float, float]:
    """Return our run, the baseline's seconds, and the share of its neighbours that we found."""
    features = features_for(options, count)
    with patch.object(clustering, "encode", wraps=clustering.encode) as encode:
        run = timed(clustering.pseudo_labels, features, k1=K1, partitions=partitions)
    sample = np.linspace(0, len(features) - 1, SAMPLE).astype(int)
    exact = timed(plain_search, features[sample], features)
    found = encode.call_args.args[1][sample]
    recall = (exact.result[:, :, None] == found[:, None]).any(axis=2).mean()
    return run, exact.seconds * len(features) / SAMPLE, recall


def run_outside(options: argparse.Namespace, count: int) -> Timed:
    """Time the function that `--against` names."""
    return timed(resolve_name(options.against), features_for(options, count))


def agreement(first: Ints, second: Ints) -> float:
    """Return the adjusted Rand index. Each image in no cluster counts as a cluster of its own."""
    from sklearn.metrics import adjusted_rand_score

    apart = -1 - np.arange(len(first))
    return adjusted_rand_score(*(np.where(labels < 0, apart, labels) for labels in (first, second)))


def show(name: str, run: Timed, remark: str) -> None:
    """Print one line."""
    print(f"  {name:18}{run.seconds:7.1f} s {run.gigabytes:6.2f} GB  {remark}", flush=True)


def main() -> None:
    """Print each size's figures."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[37_778])
    parser.add_argument("--width", type=int, default=2048)
    parser.add_argument("--images-per-vehicle", type=int, default=65)
    parser.add_argument("--decay", type=float, default=1, help="of the spectrum; 0 is isotropic")
    parser.add_argument("--features", metavar="FILE.npz", help="from `samecar embed`, instead")
    parser.add_argument("--partitions", type=int, nargs="*", default=[], help="time these too")
    parser.add_argument(
        "--against",
        metavar="MODULE:FUNCTION",
        help="takes unit rows and returns labels, with k1 30, k2 6, eps 0.6 and 4 samples; "
        "tests.neighbours.literal:pseudo_labels is the dense definition",
    )
    options = parser.parse_args()

    seconds = []
    for count in options.rows:
        ours, baseline, recall = alone(run_ours, options, count, 1)
        labels, seconds = ours.result, [*seconds, ours.seconds]
        source = options.features or f"{options.width} synthetic channels"
        print(f"{len(labels):,} rows of {source}: {labels.max() + 1:,} clusters")
        print(f"  {'baseline, scaled':18}{baseline:7.1f} s")
        remark = f"{baseline / ours.seconds:.1f} x the baseline's speed, recall {recall:.4f}"
        if len(seconds) > 1:
            remark += f", {ours.seconds / seconds[0]:.1f} x the time for {options.rows[0]:,}"
        show("samecar", ours, remark)
        for partitions in options.partitions:
            run = alone(run_ours, options, count, partitions)[0]
            show(f"{partitions} partitions", run, f"{run.seconds / ours.seconds:.2f} x the time")
        if options.against:
            run = alone(run_outside, options, count)
            remark = f"{options.against} takes {run.seconds / ours.seconds:.1f} x our time"
            show(
                "outside", run, f"{remark}, adjusted Rand index {agreement(labels, run.result):.4f}"
            )


if __name__ == "__main__":
    main()
