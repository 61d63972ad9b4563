"""Which images are queries and which are the gallery, under each benchmark's own rules."""

from dataclasses import replace
from functools import partial

import numpy as np

from samecar.arrays import Floats, Ints, Mask, Texts
from samecar.data.crops import Crops, codes
from samecar.data.splits import TestSet
from samecar.errors import InputError
from samecar.evaluation.metrics import Scores, label, measure
from samecar.evaluation.ranking import Labels
from samecar.neighbours.inputs import as_keys, as_rows

VEHICLEID_DRAWS = 10


def score_test_set(
    test: TestSet,
    embeddings: Floats,
    rerank: bool = False,
    *,
    by_track: bool = False,
    trapezoid: bool = False,
) -> Scores:
    """Score the embeddings of `test.crops`, one row an image.

    With `by_track` the gallery is its tracks, each as similar as its best image.
    With `trapezoid`, AP is the area under the precision curve as VeRi's own script takes it.
    """
    crops, rows = test.crops, as_rows(embeddings, "embeddings")
    if len(rows) != len(crops):
        raise InputError(f"{crops.root}: {len(rows):,} embeddings for {len(crops):,} images.")
    items = _tracks(crops) if by_track else codes(crops.paths)
    labels, camera_rule = label(
        as_keys(crops.vehicle, len(crops), "vehicle"),
        as_keys(crops.camera, len(crops), "camera"),
        items,
    )
    judge = partial(measure, rerank=rerank, trapezoid=trapezoid)

    def against_gallery(is_query: Mask, protocol: str) -> Scores:
        asking, gallery = np.flatnonzero(is_query), np.flatnonzero(~is_query)
        sides = rows[asking], rows[gallery], labels.take(asking), labels.take(gallery)
        return judge(*sides, protocol, tracks=items[gallery] if by_track else None)

    try:
        if test.is_query is not None:
            return against_gallery(test.is_query, f"queries against a gallery, {camera_rule}")
        if crops.layout == "vehicleid":
            protocol = f"one gallery image a vehicle, mean of {VEHICLEID_DRAWS} draws"
            draws = [_draw_queries(labels, crops.paths, seed) for seed in range(VEHICLEID_DRAWS)]
            return _mean([against_gallery(is_query, protocol) for is_query in draws])
        protocol = f"all against all, {camera_rule}"
        return judge(rows, rows, labels, labels, protocol, tracks=items if by_track else None)
    except InputError as error:
        raise InputError(f"{crops.root}: {error}") from None


def _tracks(crops: Crops) -> Ints:
    """Number the tracks. An image in none stands alone, and one with two vehicles is split."""
    tracks = crops.track_codes()
    if tracks is None or crops.vehicle is None:
        raise InputError(f"{crops.root}: scoring by track needs each image's track and vehicle.")
    rows = zip(tracks.tolist(), crops.vehicle, crops.paths, strict=True)
    return codes((track, vehicle) if track >= 0 else path for track, vehicle, path in rows)


def _draw_queries(labels: Labels, paths: Texts, seed: int) -> Mask:
    """Mark all but one random image of each vehicle, whatever the order of the rows."""
    shuffled = np.random.default_rng(seed).permutation(np.argsort(paths))
    is_query = np.ones(len(paths), dtype=bool)
    is_query[shuffled[np.unique(labels.vehicles[shuffled], return_index=True)[1]]] = False
    return is_query


def _mean(draws: list[Scores]) -> Scores:
    names = ("mAP", "rank1", "rank5", "rank10", "mINP", "macro_f1")
    means = {name: float(np.mean([getattr(draw, name) for draw in draws])) for name in names}
    cmc = tuple(np.mean([draw.cmc for draw in draws], axis=0).tolist())
    return replace(draws[0], cmc=cmc, **means)  # type: ignore[arg-type]
