"""Score a model on labelled data."""

from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path

from samecar import model as models
from samecar.arrays import Floats, Ints
from samecar.data.read import read
from samecar.data.splits import TestSet, for_scoring
from samecar.evaluation.metrics import Scores
from samecar.evaluation.protocols import plan, score_test_set
from samecar.workflows.embed import embed_crops


def evaluate(
    model: "models.Model | str | PathLike[str]",
    data: str | PathLike[str] | TestSet,
    *,
    pattern: str | None = None,
    split: str | None = None,
    rerank: bool = False,
    by_track: bool = False,
    trapezoid: bool = False,
    device: str | None = None,
) -> Scores:
    """Embed labelled test images, and score them under their benchmark's own protocol.

    Args:
        model: A `Model`, a run or model folder, or a `timm/` name.
        data: A labelled folder, a CSV or a benchmark's root.
        pattern: The folder's layout, such as `{vehicle}_{camera}.jpg`.
        split: Which test set to score. By default, the smallest.
        rerank: Apply k-reciprocal re-ranking. The plain scores are then in `without_rerank`.
        by_track: Search among the gallery's tracks, each as similar as its best image.
        trapezoid: Take AP as the trapezoidal area under the precision curve, as VeRi's script does.
        device: Where to run a model that is given by name, such as `cpu` or `cuda:1`.
    """
    test = data if isinstance(data, TestSet) else read_test_set(data, pattern, split)
    plan(test, by_track)  # Refuse what cannot be scored before any image is embedded.
    loaded = model if isinstance(model, models.Model) else models.load(model, device)
    rows, embeddings = embed_crops(loaded, test.crops)
    score = partial(score_rows, test, rows, embeddings, by_track=by_track, trapezoid=trapezoid)
    return replace(score(rerank=True), without_rerank=score()) if rerank else score()


def read_test_set(
    data: str | PathLike[str], pattern: str | None = None, split: str | None = None
) -> TestSet:
    """Find the images to score."""
    return for_scoring(read(Path(data), pattern, need_labels=True), split)


def score_rows(test: TestSet, rows: Ints, embeddings: Floats, **options: bool) -> Scores:
    """Score the rows of a test set that could be read."""
    is_query = None if test.is_query is None else test.is_query[rows]
    return score_test_set(
        TestSet(test.name, test.crops.take(rows), is_query), embeddings, **options
    )
