"""`samecar ablate`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from samecar.cli.allocator import keep_freed_memory
from samecar.cli.app import DATA_HELP, Device, Pattern, app
from samecar.cli.learn import Assignments, Config, PresetName, Source, SourcePattern

_STUDY_HELP = (
    "A TOML file, or a built-in study: methods, auto-parts, dual-view-modules, dual-view-controls, "
    "dual-view-backbones, dual-view-bins, dual-view-split, dual-view-no-source, "
    "cross-style-modules, cross-style-controls, cross-style-baselines or cross-style-partitions."
)


def _many(flag: str, what: str) -> Any:
    return typer.Option(flag, metavar="NAME", help=f"{what} May be repeated.")


@app.command()
def ablate(
    study: Annotated[str, typer.Argument(metavar="STUDY", help=_STUDY_HELP)],
    target: Annotated[
        Path, typer.Argument(metavar="TARGET", help=f"The crops to adapt to. {DATA_HELP}")
    ],
    test: Annotated[Path, typer.Option(metavar="DATA", help="Labelled crops to score on.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the tables.")],
    source: Source = None,
    pattern: Pattern = None,
    test_pattern: Annotated[
        str | None, typer.Option(metavar="PATTERN", help="As --pattern, for --test.")
    ] = None,
    source_pattern: SourcePattern = None,
    splits: Annotated[
        list[str] | None, _many("--split", "Score on this test set of --test, such as 1600.")
    ] = None,
    seeds: Annotated[
        int, typer.Option(metavar="N", help="Train each row with this many seeds.")
    ] = 1,
    minutes: Annotated[
        float | None, typer.Option(metavar="N", help="The time budget of each run.")
    ] = None,
    preset: PresetName = None,
    methods: Annotated[
        list[str] | None, _many("--method", "Add your own module:Class as a row.")
    ] = None,
    rows: Annotated[list[str] | None, _many("--row", "Run only this row of the study.")] = None,
    jobs: Annotated[int, typer.Option(metavar="N", help="How many runs to train in parallel.")] = 1,
    runs: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Keep the runs here, for other studies to share."),
    ] = None,
    config: Config = None,
    assignments: Assignments = None,
    device: Device = None,
) -> None:
    """Compare methods or settings over several seeds, in one table."""
    from samecar.settings import from_user, given

    settings = from_user(config, assignments or []) | given(preset=preset)
    from samecar.studies.ablate import ablate as run
    from samecar.studies.typesetting import as_markdown

    keep_freed_memory()
    table = run(
        study,
        target,
        test=test,
        out=out,
        source=source,
        pattern=pattern,
        test_pattern=test_pattern,
        source_pattern=source_pattern,
        splits=splits or (),
        seeds=seeds,
        minutes=minutes,
        settings=settings,
        methods=methods or (),
        rows=rows or (),
        jobs=jobs,
        runs=runs,
        device=device,
    )
    print(f"\n{as_markdown(table)}\nTables and plot: {out}")
