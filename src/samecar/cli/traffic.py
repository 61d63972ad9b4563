"""The command that reports counts, travel times and stays."""

from pathlib import Path
from typing import Annotated

import typer

from samecar.cli.app import After, Before, GalleryFolder, Interval, app
from samecar.errors import InputError
from samecar.progress import say


@app.command()
def traffic(
    folder: GalleryFolder,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the results.")],
    interval: Interval = "15min",
    site: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A site.toml with roles, positions or a time zone."),
    ] = None,
    time_zone: Annotated[
        str | None,
        typer.Option(metavar="ZONE", help="The time zone of the results, such as Europe/Berlin."),
    ] = None,
    after: After = None,
    before: Before = None,
    max_gap: Annotated[
        str, typer.Option(metavar="LENGTH", help="A vehicle unseen for this long is on a new trip.")
    ] = "10min",
) -> None:
    """Report counts, origin-destination flows, travel times and stays."""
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
