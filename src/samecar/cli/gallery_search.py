"""`samecar search`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from samecar.cli.app import After, AsJson, Before, Device, GalleryFolder, app

if TYPE_CHECKING:
    from samecar.gallery import Hit

_FACTS = ["vehicle", "camera", "track", "time", "id", "path"]


@app.command()
def search(
    images: Annotated[
        list[Path],
        typer.Argument(metavar="IMAGE", help="Crops of one vehicle, or a whole frame."),
    ],
    folder: GalleryFolder,
    camera: Annotated[
        str | None, typer.Option(metavar="NAME", help="The camera that took IMAGE.")
    ] = None,
    time: Annotated[
        str | None,
        typer.Option("--time", metavar="TIME", help="When IMAGE was taken. UTC if no zone."),
    ] = None,
    box: Annotated[
        str | None,
        typer.Option(
            metavar="L,T,R,B",
            help="The vehicle's box in a frame, in pixels, or 'whole' to skip detection.",
        ),
    ] = None,
    in_cameras: Annotated[
        list[str] | None,
        typer.Option(
            "--in-camera", metavar="NAME", help="Only this camera's tracks. May be repeated."
        ),
    ] = None,
    after: After = None,
    before: Before = None,
    top: Annotated[int, typer.Option(metavar="K", help="How many tracks to list.")] = 10,
    device: Device = None,
    as_json: AsJson = False,
) -> None:
    """Find where else a vehicle was seen.

    Give --camera and --time if you know them: travel times rule out most look-alikes.
    """
    from samecar.workflows import search as workflow

    hits = workflow.search(
        folder,
        images,
        camera=camera,
        time=time,
        box=box,
        device=device,
        in_cameras=in_cameras or None,
        after=after,
        before=before,
        top=top,
    )
    print(json.dumps([hit.as_json() for hit in hits], indent=2) if as_json else _as_text(hits))


def _as_text(hits: "list[Hit]") -> str:
    if not hits:
        return "No match: there are no crops to compare with."
    others = [hit for hit in hits if not hit.is_query]
    matches = sum(hit.match if hit.same is None else hit.same for hit in others)
    summary = (
        f"Matches: {matches} of the tracks below." if matches else "No match. The likeliest are:"
    )
    if not others:
        summary = "The image is itself in the gallery."
    rows = [["match", "probability", "similarity", *_FACTS]]
    for hit in hits:
        fields = hit.as_json()
        facts = (str(fields[name] or "-") for name in _FACTS)
        rows.append([_answer(hit), f"{hit.probability:.2f}", f"{hit.similarity:.3f}", *facts])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join([summary, *("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)])


def _answer(hit: "Hit") -> str:
    if hit.is_query:
        return "itself"
    if hit.same is not None:
        return "confirmed" if hit.same else "rejected"
    return "yes" if hit.match else "no"
