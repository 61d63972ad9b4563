"""`samecar serve`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from samecar.cli.app import Device, GalleryFolder, app


@app.command()
def serve(
    gallery: GalleryFolder,
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="0 takes any free port.")
    ] = 8000,
    host: Annotated[
        str,
        typer.Option(
            metavar="ADDRESS",
            help="Where to listen. Other machines can be served only with a token.",
        ),
    ] = "127.0.0.1",
    token: Annotated[
        str | None,
        typer.Option(
            metavar="SECRET",
            help="A secret of 16 characters or more that every client must give. Setting "
            "SAMECAR_TOKEN instead keeps it out of the process list.",
        ),
    ] = None,
    zone: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Show times in this zone, such as Europe/Oslo, not UTC."),
    ] = None,
    site: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A site.toml, to draw cameras at their positions."),
    ] = None,
    device: Device = None,
) -> None:
    """Serve a gallery as web pages and a JSON API."""
    from samecar import web

    # Typer's own envvar would take an empty variable for no token, and so for no protection.
    token = os.environ.get("SAMECAR_TOKEN") if token is None else token
    web.serve(gallery, host=host, port=port, token=token, zone=zone, site=site, device=device)
