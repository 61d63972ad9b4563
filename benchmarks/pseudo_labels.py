"""`pseudo_labels` beside its exact result, and its neighbour search beside other libraries'.

    python -m benchmarks.pseudo_labels [--features FILE.npz] [--searches] [--against MODULE:NAME]

Each contender runs in a process of its own, whose peak memory includes the features.
"""

import argparse
from collections.abc import Callable
from pkgutil import resolve_name
from unittest.mock import patch

import numpy as np

from benchmarks.isolated import Timed, alone, timed
from benchmarks.synthetic import vehicles
from samecar.arrays import Floats, Ints, unit_rows
from samecar.neighbours import clustering, search
from samecar.neighbours.space import Space
from samecar.threads import thread_count

K1, SAMPLE = 30, 500


def exact_labels(features: Floats) -> Ints:
    """Compare every pair in float32."""
    with patch.object(search, "EXACT_UP_TO", len(features)):
        return clustering.pseudo_labels(features)


def our_search(features: Floats) -> Ints:
    """The inverted file."""
    return search.rank_neighbours(Space.of(features), K1)


def usearch(features: Floats) -> Ints:
    """HNSW, with the library's defaults."""
    from usearch.index import Index

    index = Index(ndim=features.shape[1], metric="cos")
    index.add(np.arange(len(features)), features, threads=thread_count())
    return index.search(features, K1, threads=thread_count()).keys


def pynndescent(features: Floats) -> Ints:
    """NN-descent, with the library's defaults."""
    from pynndescent import NNDescent

    graph = NNDescent(features, "dot", n_neighbors=K1, n_jobs=thread_count(), random_state=0)
    return graph.neighbor_graph[0]


def run(function: Callable[[Floats], Ints], options: argparse.Namespace) -> tuple[Timed, float]:
    """Time a function once it is compiled. For a search, also return its recall on a sample."""
    if options.features:
        features = unit_rows(np.load(options.features)["embeddings"][: options.rows])
    else:
        features = vehicles(options.rows, options.width, 65, options.decay)[0]
    with patch.object(search, "EXACT_UP_TO", 100):
        function(features[:500])
    done = timed(function, features)
    if done.result.ndim == 1:
        return done, np.nan
    sample = np.linspace(0, len(features) - 1, SAMPLE).astype(int)
    true = np.array([np.argpartition(row, -K1)[-K1:] for row in features[sample] @ features.T])
    return done, (true[:, :, None] == done.result[sample, None]).any(axis=2).mean()


def agreement(first: Ints, second: Ints) -> float:
    """Return the adjusted Rand index. Each image in no cluster counts as a cluster of its own."""
    from sklearn.metrics import adjusted_rand_score

    apart = -1 - np.arange(len(first))
    return adjusted_rand_score(*(np.where(labels < 0, apart, labels) for labels in (first, second)))


def main() -> None:
    """Print a row for each contender."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=37_778)
    parser.add_argument("--features", metavar="FILE.npz", help="from `samecar embed`")
    parser.add_argument("--width", type=int, default=2048, help="of synthetic features")
    parser.add_argument("--decay", type=float, default=0.7, help="of their spectrum")
    parser.add_argument("--exact", action="store_true", help="compare with an exact search")
    parser.add_argument("--searches", action="store_true", help="time usearch and pynndescent")
    parser.add_argument(
        "--against",
        metavar="MODULE:FUNCTION",
        help="takes unit rows and returns labels, with k1 30, k2 6, eps 0.6 and 4 samples",
    )
    options = parser.parse_args()
    functions = [clustering.pseudo_labels, *[exact_labels] * options.exact]
    functions += [resolve_name(options.against)] if options.against else []
    functions += [our_search, usearch, pynndescent] * options.searches
    ours = None
    for function in functions:
        done, recall = alone(run, function, options)
        ours = done.result if ours is None else ours
        is_search = done.result.ndim == 2
        quality = f"recall {recall:.4f}" if is_search else f"ARI {agreement(ours, done.result):.4f}"
        figures = f"{done.seconds:7.1f} s{done.gigabytes:7.2f} GB"
        print(f"{function.__name__:16}{figures}  {quality}", flush=True)


if __name__ == "__main__":
    main()
