"""`samecar adapt` and `train`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from samecar.cli.allocator import keep_freed_memory
from samecar.cli.app import Data, Device, Pattern, app

Out = Annotated[Path, typer.Option(metavar="RUN", help="Where to write the model and report.")]
Minutes = Annotated[float | None, typer.Option(help="Fit the whole run into this time.")]
Source = Annotated[
    Path | None, typer.Option(metavar="DATA", help="Labelled crops to pre-train on.")
]
SourcePattern = Annotated[str | None, typer.Option(help="The layout of the source crops.")]
Start = Annotated[
    str | None, typer.Option("--from", metavar="MODEL", help="Start from this model.")
]
MethodName = Annotated[
    str | None,
    typer.Option(
        help="auto (default), dual-view, cross-style, a baseline (cluster-contrast, cap, "
        "ca-jaccard), or your own as module:Class."
    ),
]
PresetName = Annotated[
    str | None,
    typer.Option(help="cpu, thorough, fitted, gpu or paper. The default suits the device."),
]
Config = Annotated[Path | None, typer.Option(metavar="FILE", help="Settings, in TOML.")]
Assignments = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change one setting.")
]
Seed = Annotated[int | None, typer.Option(help="The random seed. The default is 0.")]


def _learning_command(name: str) -> Callable[..., None]:
    def command(
        data: Data,
        out: Out,
        pattern: Pattern = None,
        source: Source = None,
        source_pattern: SourcePattern = None,
        start: Start = None,
        method: MethodName = None,
        preset: PresetName = None,
        minutes: Minutes = None,
        seed: Seed = None,
        monitor: Annotated[
            Path | None,
            typer.Option(metavar="DATA", help="Labelled crops that only score each round."),
        ] = None,
        monitor_pattern: Annotated[
            str | None, typer.Option(help="The layout of --monitor.")
        ] = None,
        boxes: Annotated[
            Path | None,
            typer.Option(metavar="FILE", help="Your own part boxes, as YOLO text or COCO JSON."),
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


app.command("adapt", help="Learn a model from unlabelled crops, and report whether it worked.")(
    _learning_command("adapt")
)
app.command("train", help="Learn a model from labelled crops.")(_learning_command("train"))
