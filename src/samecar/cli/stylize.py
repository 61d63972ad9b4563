"""`samecar stylize`."""

from pathlib import Path
from typing import Annotated

import typer

from samecar.cli.allocator import keep_freed_memory
from samecar.cli.app import Device, Pattern, app
from samecar.cli.learn import Assignments, Config, Minutes, PresetName, Seed, SourcePattern


@app.command()
def stylize(
    source: Annotated[Path, typer.Argument(metavar="SOURCE", help="The labelled crops to redraw.")],
    target: Annotated[Path, typer.Argument(metavar="TARGET", help="Crops from your cameras.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write.")],
    source_pattern: SourcePattern = None,
    pattern: Pattern = None,
    preset: PresetName = None,
    minutes: Minutes = None,
    seed: Seed = None,
    config: Config = None,
    assignments: Assignments = None,
    device: Device = None,
) -> None:
    """Redraw labelled crops in your cameras' style, with CycleGAN."""
    from samecar.settings import from_user, given
    from samecar.workflows import stylize as workflow

    chosen = from_user(config, assignments or []) | given(preset=preset, minutes=minutes, seed=seed)
    keep_freed_memory()
    workflow.stylize(
        source,
        target,
        out,
        source_pattern=source_pattern,
        pattern=pattern,
        settings=chosen,
        device=device,
    )
