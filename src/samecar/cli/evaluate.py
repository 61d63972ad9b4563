"""`samecar evaluate`."""

import json
from typing import Annotated

import typer

from samecar.cli.app import AsJson, Data, ModelName, Pattern, Split, app

_SCORES = {
    "mAP": "mAP",
    "rank1": "Rank-1",
    "rank5": "Rank-5",
    "rank10": "Rank-10",
    "mINP": "mINP",
    "macro_f1": "Macro-F1",
}


@app.command()
def evaluate(
    model: ModelName,
    data: Data,
    pattern: Pattern = None,
    split: Split = None,
    rerank: Annotated[bool, typer.Option("--rerank", help="Re-rank k-reciprocally.")] = False,
    by_track: Annotated[bool, typer.Option("--by-track", help="Search among tracks.")] = False,
    trapezoid: Annotated[bool, typer.Option("--trapezoid", help="Use trapezoid AP.")] = False,
    as_json: AsJson = False,
) -> None:
    """Score a model on labelled crops."""
    from samecar.workflows import evaluate as workflow

    test = workflow.read_test_set(data, pattern, split)
    scores = workflow.evaluate(model, test, rerank=rerank, by_track=by_track, trapezoid=trapezoid)
    if as_json:
        keys = [*_SCORES, "queries", "unscored", "protocol"]
        print(json.dumps({key: getattr(scores, key) for key in keys} | {"split": test.name}))
        return
    for key, name in _SCORES.items():
        print(f"{name:<10}{getattr(scores, key):.1f}")
    print(f"{'Queries':<10}{scores.queries:,}, and {scores.unscored:,} with no match to find")
    print(f"{'Split':<10}{test.name}")
    print(f"{'Protocol':<10}{scores.protocol}")
