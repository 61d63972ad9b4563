"""Which images are queries and which are the gallery, under each benchmark's own rules."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from samecar.arrays import Floats, Ints, Mask, Texts
from samecar.data.crops import Crops, codes
from samecar.data.splits import TestSet
from samecar.errors import InputError
from samecar.evaluation.metrics import SCORES, Scores, measure
from samecar.evaluation.ranking import Labels, label, require_matches
from samecar.neighbours.inputs import as_keys, as_rows
from samecar.wording import plural

VEHICLEID_DRAWS = 10

Rows = Ints | slice


class Plan(NamedTuple):
    """How a test set is scored. Each draw is a pair of query rows and gallery rows."""

    labels: Labels
    tracks: Ints | None
    protocol: str
    draws: list[tuple[Rows, Rows]]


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
    rows = as_rows(embeddings, "embeddings")
    if len(rows) != len(test.crops):
        raise InputError(
            f"{test.crops.root}: {plural(len(rows), 'embedding')} for "
            f"{plural(len(test.crops), 'image')}."
        )
    labels, tracks, protocol, draws = plan(test, by_track)

    def score_draw(query_rows: Rows, gallery_rows: Rows) -> Scores:
        queries = rows[query_rows]
        return measure(
            queries,
            queries if gallery_rows is query_rows else rows[gallery_rows],
            labels.take(query_rows),
            labels.take(gallery_rows),
            protocol,
            rerank=rerank,
            trapezoid=trapezoid,
            tracks=None if tracks is None else tracks[gallery_rows],
        )

    return _mean([score_draw(*draw) for draw in draws])


def plan(test: TestSet, by_track: bool = False) -> Plan:
    """Choose queries and gallery from the labels alone, or say why there is nothing to score."""
    crops = test.crops
    tracks = _tracks(crops) if by_track else None
    labels, camera_rule = label(
        as_keys(crops.vehicle, len(crops), "vehicle"),
        as_keys(crops.camera, len(crops), "camera"),
        codes(crops.paths) if tracks is None else tracks,
    )
    if test.is_query is not None:
        protocol, draws = f"queries against a gallery, {camera_rule}", [_sides(test.is_query)]
    elif crops.layout == "vehicleid":
        protocol = f"one gallery image a vehicle, mean of {VEHICLEID_DRAWS} draws"
        draws = [_sides(_draw_queries(labels, crops.paths, n)) for n in range(VEHICLEID_DRAWS)]
    else:
        everything = slice(None)
        protocol, draws = f"all against all, {camera_rule}", [(everything, everything)]
    query_rows, gallery_rows = draws[0]
    try:
        require_matches(labels.take(query_rows), labels.take(gallery_rows), protocol)
    except InputError as error:
        raise InputError(f"{crops.root}: {error}") from None
    return Plan(labels, tracks, protocol, draws)


def _sides(is_query: Mask) -> tuple[Rows, Rows]:
    count = int(is_query.sum())
    if is_query[:count].all():
        return slice(count), slice(count, None)  # Slices spare a copy of the embeddings.
    return np.flatnonzero(is_query), np.flatnonzero(~is_query)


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
    means = {name: float(np.mean([getattr(draw, name) for draw in draws])) for name in SCORES}
    cmc = tuple(np.mean([draw.cmc for draw in draws], axis=0).tolist())
    return replace(draws[0], cmc=cmc, **means)  # type: ignore[arg-type]
