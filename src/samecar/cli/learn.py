"""`samecar adapt` and `train`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from samecar.cli.allocator import keep_freed_memory
from samecar.cli.app import Data, Device, Pattern, app

Out = Annotated[Path, typer.Option(metavar="RUN", help="Where to write the model and report.")]
Minutes = Annotated[
    float | None, typer.Option(metavar="N", help="Scale the training to finish in about this time.")
]
Source = Annotated[
    Path | None,
    typer.Option(metavar="DATA", help="Labelled crops from other cameras, to pre-train on."),
]
SourcePattern = Annotated[
    str | None, typer.Option(metavar="PATTERN", help="As --pattern, for the source crops.")
]
Start = Annotated[
    str | None,
    typer.Option(
        "--from", metavar="MODEL", help="Start from this run or timm model, not the preset's."
    ),
]
PresetName = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="The size of the network and schedule: cpu or gpu (by default, whichever suits the "
        "device), fast or thorough (for auto), fitted (for the baselines) or paper (as published).",
    ),
]
Config = Annotated[Path | None, typer.Option(metavar="FILE", help="A TOML file of settings.")]
Assignments = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="KEY=VALUE",
        help="Change one setting, as in training.rounds=12. May be repeated.",
    ),
]
Seed = Annotated[int | None, typer.Option(metavar="N", help="The random seed. The default is 0.")]


def _learning_command(name: str, method_help: str) -> Callable[..., None]:
    def command(
        data: Data,
        out: Out,
        pattern: Pattern = None,
        source: Source = None,
        source_pattern: SourcePattern = None,
        start: Start = None,
        method: Annotated[str | None, typer.Option(metavar="NAME", help=method_help)] = None,
        preset: PresetName = None,
        minutes: Minutes = None,
        seed: Seed = None,
        monitor: Annotated[
            Path | None,
            typer.Option(
                metavar="DATA",
                help="Labelled crops to score each round on. They never affect training.",
            ),
        ] = None,
        monitor_pattern: Annotated[
            str | None, typer.Option(metavar="PATTERN", help="As --pattern, for --monitor.")
        ] = None,
        boxes: Annotated[
            Path | None,
            typer.Option(
                metavar="FILE",
                help="For dual-view: your own boxes of vehicle parts, as YOLO or COCO.",
            ),
        ] = None,
        config: Config = None,
        assignments: Assignments = None,
        device: Device = None,
    ) -> None:
        from samecar.settings import from_user

        settings = from_user(config, assignments or [])
        from samecar.workflows import adapt as workflow

        keep_freed_memory()
        getattr(workflow, name)(
            data,
            out,
            pattern=pattern,
            source=source,
            source_pattern=source_pattern,
            start=start,
            method=method,
            preset=preset,
            minutes=minutes,
            seed=seed,
            monitor=monitor,
            monitor_pattern=monitor_pattern,
            boxes=boxes,
            settings=settings,
            device=device,
        )

    return command


_ADAPT_METHODS = (
    "auto (the default), dual-view, cross-style, a baseline (cluster-contrast, cap, ca-jaccard), "
    "or your own as module:Class."
)
_TRAIN_METHODS = (
    "Whose network and supervised loss to use. The default, auto, suits most uses. For research, "
    "give one of adapt's methods or your own as module:Class."
)

app.command("adapt", help="Learn a model from unlabelled crops, and report whether it helped.")(
    _learning_command("adapt", _ADAPT_METHODS)
)
app.command("train", help="Learn a model from crops that are labelled by vehicle.")(
    _learning_command("train", _TRAIN_METHODS)
)
