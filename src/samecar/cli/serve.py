"""`samecar serve`."""

from typing import Annotated

import typer

from samecar.cli.app import GalleryFolder, app


@app.command()
def serve(
    gallery: GalleryFolder,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Any but a loopback address needs a token.")
    ] = "127.0.0.1",
    token: Annotated[
        str | None,
        typer.Option(envvar="SAMECAR_TOKEN", help="A secret that every request must give."),
    ] = None,
    zone: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Show times in this zone, such as Europe/Oslo, not UTC."),
    ] = None,
) -> None:
    """Serve a page for searching a gallery, with a JSON API behind it."""
    from samecar import web

    web.serve(gallery, host=host, port=port, token=token, zone=zone)
