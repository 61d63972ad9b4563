"""`samecar ablate`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from samecar.cli.allocator import keep_freed_memory
from samecar.cli.app import DATA_HELP, Device, Pattern, app
from samecar.cli.learn import Assignments, Config, PresetName, Source, SourcePattern

_STUDY_HELP = (
    "A TOML file, or methods, auto-parts, dual-view-modules, dual-view-controls, "
    "dual-view-backbones, dual-view-bins, dual-view-split, dual-view-no-source, "
    "cross-style-modules, cross-style-controls, cross-style-baselines or cross-style-partitions."
)


def _many(flag: str, what: str) -> Any:
    return typer.Option(flag, metavar="NAME", help=f"{what} May be repeated.")


@app.command()
def ablate(
    study: Annotated[str, typer.Argument(metavar="STUDY", help=_STUDY_HELP)],
    target: Annotated[Path, typer.Argument(metavar="TARGET", help=DATA_HELP)],
    test: Annotated[Path, typer.Option(metavar="DATA", help="Labelled crops to score on.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the tables.")],
    source: Source = None,
    pattern: Pattern = None,
    test_pattern: Annotated[str | None, typer.Option(help="The layout of --test.")] = None,
    source_pattern: SourcePattern = None,
    splits: Annotated[list[str] | None, _many("--split", "A test set of --test.")] = None,
    seeds: Annotated[int, typer.Option(help="How many seeds each row gets.")] = 1,
    minutes: Annotated[float | None, typer.Option(help="Each run's time to train.")] = None,
    preset: PresetName = None,
    methods: Annotated[list[str] | None, _many("--method", "Add a row: module:Class.")] = None,
    rows: Annotated[list[str] | None, _many("--row", "Run this row alone.")] = None,
    jobs: Annotated[int, typer.Option(help="How many runs go side by side.")] = 1,
    runs: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Keep the runs here, for other studies to share."),
    ] = None,
    config: Config = None,
    assignments: Assignments = None,
    device: Device = None,
) -> None:
    """Compare methods or settings over seeds, and write their scores as a table."""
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
