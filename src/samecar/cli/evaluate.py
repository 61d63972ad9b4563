"""`samecar evaluate`."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from samecar.cli.app import AsJson, Data, Device, ModelName, Pattern, Split, app
from samecar.progress import say

if TYPE_CHECKING:
    from samecar.evaluation.metrics import Scores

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
    rerank: Annotated[
        bool, typer.Option("--rerank", help="Also score with k-reciprocal re-ranking.")
    ] = False,
    by_track: Annotated[
        bool, typer.Option("--by-track", help="Rank the gallery's tracks, not its images.")
    ] = False,
    trapezoid: Annotated[
        bool,
        typer.Option(
            "--trapezoid", help="Compute AP by the trapezoid rule, as VeRi-776's script does."
        ),
    ] = False,
    device: Device = None,
    as_json: AsJson = False,
) -> None:
    """Score a model on labelled crops: mAP, Rank-1 and more."""
    from samecar.workflows import evaluate as workflow

    test = workflow.read_test_set(data, pattern, split)
    scores = workflow.evaluate(
        model, test, rerank=rerank, by_track=by_track, trapezoid=trapezoid, device=device
    )
    plain = scores.without_rerank
    if as_json:
        beside = {"without_rerank": _to_json(plain)} if plain else {}
        print(json.dumps(_to_json(scores) | {"split": test.name} | beside))
    else:
        for key, name in _SCORES.items():
            note = f"  ({getattr(plain, key):.1f} without re-ranking)" if plain else ""
            print(f"{name:<10}{getattr(scores, key):.1f}{note}")
        left_out = f"{scores.unscored:,} left out for having no true match"
        print(f"{'Queries':<10}{scores.queries:,}, and {left_out}")
        print(f"{'Split':<10}{test.name}")
        print(f"{'Protocol':<10}{scores.protocol}")
    if plain and round(scores.mAP, 1) < round(plain.mAP, 1):
        say(
            f"Re-ranking lowered mAP from {plain.mAP:.1f} to {scores.mAP:.1f}. It helps only when "
            "each vehicle has several images in the gallery."
        )


def _to_json(scores: "Scores") -> dict[str, object]:
    return {key: getattr(scores, key) for key in (*_SCORES, "queries", "unscored", "protocol")}
