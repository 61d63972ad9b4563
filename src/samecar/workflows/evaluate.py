"""Score a model on labelled data."""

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
) -> Scores:
    """Embed the test images, and score them under their benchmark's own protocol."""
    test = data if isinstance(data, TestSet) else read_test_set(data, pattern, split)
    plan(test, by_track)  # What cannot be scored says so before any image is embedded.
    loaded = model if isinstance(model, models.Model) else models.load(model)
    rows, embeddings = embed_crops(loaded, test.crops)
    return score_rows(test, rows, embeddings, rerank=rerank, by_track=by_track, trapezoid=trapezoid)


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
