"""mAP, CMC, mINP (Ye et al., 2021) and Macro-F1, computed a block of queries at a time."""

from dataclasses import dataclass, field

import numpy as np

from samecar.arrays import Floats, Ints
from samecar.errors import InputError
from samecar.evaluation.ranking import Labels, Outcomes, judge, label, require_matches
from samecar.neighbours.inputs import Features, Ids, as_keys, as_pair
from samecar.neighbours.reranking import Reranker
from samecar.neighbours.space import Space
from samecar.threads import in_threads, spans

SCORES = ("mAP", "rank1", "rank5", "rank10", "mINP", "macro_f1")
CMC_RANKS = 50
BLOCK_SCORES, BLOCKS_AT_ONCE = 2**27, 2
"""Together these hold the scores in memory to 1 GB."""


@dataclass(frozen=True)
class Scores:
    """Retrieval scores from 0 to 100.

    They are averages over the `queries` that have a true match in the gallery. `unscored` counts
    the other queries, and `protocol` says in words how the scores were taken.
    """

    mAP: float  # noqa: N815
    rank1: float
    rank5: float
    rank10: float
    mINP: float  # noqa: N815
    macro_f1: float
    queries: int
    unscored: int
    protocol: str
    cmc: tuple[float, ...] = field(repr=False)
    """The share of queries with a match by each rank from 1 to 50."""
    without_rerank: "Scores | None" = field(default=None, repr=False)
    """The same embeddings' plain scores, where `evaluate` was asked to re-rank."""


def score(
    queries: Features,
    gallery: Features,
    *,
    query_ids: Ids,
    gallery_ids: Ids,
    query_cameras: Ids | None = None,
    gallery_cameras: Ids | None = None,
    rerank: bool = False,
    trapezoid: bool = False,
) -> Scores:
    """Score how well cosine similarity finds each query's vehicle in the gallery.

    As in VeRi-776's protocol, true matches from the query's own camera are ignored.

    Args:
        queries: One embedding a row, as an array or a tensor.
        gallery: The embeddings to search.
        query_ids: The vehicle of each query, as numbers or text.
        gallery_ids: The vehicle of each gallery image.
        query_cameras: The camera of each query. Give it with `gallery_cameras`, or give neither.
        gallery_cameras: The camera of each gallery image.
        rerank: Apply k-reciprocal re-ranking (Zhong et al., 2017).
        trapezoid: Take AP as the trapezoidal area under the precision curve, as VeRi's script does.
    """
    queries, gallery = as_pair(queries, gallery)
    if (query_cameras is None) != (gallery_cameras is None):
        raise InputError("Give both query_cameras and gallery_cameras, or neither.")
    count = len(queries)
    labels, camera_rule = label(
        as_keys(query_ids, count, "query_ids") + as_keys(gallery_ids, len(gallery), "gallery_ids"),
        as_keys(query_cameras, count, "query_cameras")
        + as_keys(gallery_cameras, len(gallery), "gallery_cameras"),
        images=np.arange(count + len(gallery)),
    )
    query_labels, gallery_labels = labels.take(slice(count)), labels.take(slice(count, None))
    protocol = f"queries against a gallery, {camera_rule}"
    return measure(
        queries, gallery, query_labels, gallery_labels, protocol, rerank=rerank, trapezoid=trapezoid
    )


def measure(
    queries: Floats,
    gallery: Floats,
    query_labels: Labels,
    gallery_labels: Labels,
    protocol: str,
    *,
    rerank: bool,
    trapezoid: bool,
    tracks: Ints | None = None,
) -> Scores:
    """Score the queries, against the best image of each of the gallery's `tracks` if given."""
    require_matches(query_labels, gallery_labels, protocol)
    reranker = Reranker(queries, gallery) if rerank else None
    query_space, space = Space.of(queries), Space.of(gallery)
    if tracks is not None:
        by_track = np.argsort(tracks)
        firsts = np.unique(tracks[by_track], return_index=True)[1]
        gallery_labels = gallery_labels.take(by_track[firsts])

    def rank_block(span: slice) -> Outcomes:
        scores = query_space[span].against(space)
        if reranker:
            reranker.rescore(scores, span)
        if tracks is not None:
            for row in scores:
                row[: len(firsts)] = np.maximum.reduceat(row[by_track], firsts)
        return judge(
            scores[:, : len(gallery_labels.vehicles)],
            query_labels.take(span),
            gallery_labels,
            trapezoid,
        )

    blocks = spans(len(queries), int(np.clip(BLOCK_SCORES // len(gallery), 1, 1000)))
    ranked = in_threads(rank_block, blocks, most=BLOCKS_AT_ONCE)
    outcomes = Outcomes(*map(np.concatenate, zip(*ranked, strict=True)))
    protocol += f", {'trapezoid' if trapezoid else 'plain'} AP"
    protocol += f" over {'images' if tracks is None else 'tracks'}"
    return _summarise(outcomes, query_labels.vehicles, protocol + (", re-ranked" if rerank else ""))


def _summarise(outcomes: Outcomes, vehicles: Ints, protocol: str) -> Scores:
    scored = outcomes.first_rank > 0
    ranks = outcomes.first_rank[scored]
    cmc = tuple(100 * float(np.mean(ranks <= rank)) for rank in range(1, CMC_RANKS + 1))
    return Scores(
        mAP=100 * float(outcomes.precision[scored].mean()),
        rank1=cmc[0],
        rank5=cmc[4],
        rank10=cmc[9],
        mINP=100 * float(outcomes.inverse_penalty[scored].mean()),
        macro_f1=100 * _macro_f1(vehicles[scored], outcomes.predicted[scored]),
        queries=len(ranks),
        unscored=len(scored) - len(ranks),
        protocol=protocol,
        cmc=cmc,
    )


def _macro_f1(true: Ints, predicted: Ints) -> float:
    """Average F1 over the vehicles that have queries."""
    size = max(true.max(), predicted.max()) + 1
    right, asked, answered = (
        np.bincount(vehicles, minlength=size)
        for vehicles in (true[true == predicted], true, predicted)
    )
    return float(np.mean(2 * right[asked > 0] / (asked + answered)[asked > 0]))
