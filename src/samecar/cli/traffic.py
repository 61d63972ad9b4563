"""The command that reports counts, travel times and stays."""

from pathlib import Path
from typing import Annotated

import typer

from samecar.cli.app import GalleryFolder, app
from samecar.errors import InputError
from samecar.progress import say


@app.command()
def traffic(
    folder: GalleryFolder,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the results.")],
    interval: Annotated[
        str, typer.Option(metavar="LENGTH", help="The step of the tables by interval.")
    ] = "15min",
    site: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A site.toml with roles, positions or a time zone."),
    ] = None,
    time_zone: Annotated[
        str | None,
        typer.Option(metavar="ZONE", help="The clock of the results, such as Europe/Berlin."),
    ] = None,
    after: Annotated[
        str | None, typer.Option(metavar="TIME", help="Only tracks from this time on.")
    ] = None,
    before: Annotated[
        str | None, typer.Option(metavar="TIME", help="Only tracks before this time.")
    ] = None,
    max_gap: Annotated[
        str, typer.Option(metavar="LENGTH", help="A vehicle unseen for this long is on a new trip.")
    ] = "10min",
) -> None:
    """Report counts, origins and destinations, travel times and stays, with their ranges."""
    from samecar.data.site_file import parse_zone
    from samecar.report.traffic.wording import summary, warnings
    from samecar.workflows import traffic as workflow

    try:
        zone = None if time_zone is None else parse_zone(time_zone)
    except InputError as error:
        raise InputError(f"--time-zone {time_zone} {error}") from None
    found = workflow.traffic(
        folder,
        out,
        interval=interval,
        max_gap=max_gap,
        site=site,
        zone=zone,
        after=after,
        before=before,
    )
    for line in (summary(found), *warnings(found), f"Report: {out / workflow.PAGE}"):
        say(line)
