"""The commands that fill, empty and link a gallery."""

import json
from datetime import timedelta
from pathlib import Path
from typing import Annotated

import typer

from samecar.cli.app import (
    After,
    AsJson,
    Before,
    Data,
    Device,
    GalleryFolder,
    ModelName,
    Pattern,
    Split,
    app,
)
from samecar.progress import say
from samecar.wording import plural


@app.command()
def index(
    model: ModelName,
    data: Data,
    folder: GalleryFolder,
    pattern: Pattern = None,
    split: Split = None,
    device: Device = None,
) -> None:
    """Add crops to a new or existing gallery, and link them."""
    from samecar.workflows import gallery as workflow

    gallery, added, present = workflow.index(model, data, folder, pattern, split, device)
    known = f"{plural(present, 'was', 'were')} there already"
    say(f"Added {plural(added, 'crop')}; {known}. {folder} has {len(gallery):,}.")


@app.command()
def reembed(model: ModelName, folder: GalleryFolder, device: Device = None) -> None:
    """Switch a gallery to another model, keeping crop IDs and verdicts."""
    from samecar.gallery import Gallery

    gallery = Gallery(folder, device=device)
    gallery.reembed(model)
    say(f"{folder} now uses {model} for its {plural(len(gallery), 'crop')}.")


@app.command()
def remove(
    folder: GalleryFolder,
    ids: Annotated[
        list[str] | None, typer.Option("--id", metavar="ID", help="A crop's ID. May be repeated.")
    ] = None,
    camera: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this camera's crops.")
    ] = None,
    before: Annotated[
        str | None, typer.Option(metavar="TIME", help="Only crops seen before this time.")
    ] = None,
    older_than: Annotated[
        str | None, typer.Option(metavar="AGE", help="Only crops older than this: 30d, 12h.")
    ] = None,
) -> None:
    """Erase crops from a gallery.

    A crop is erased if it meets every condition given. Your own image files stay.
    """
    from samecar.workflows import gallery as workflow

    gallery, removed = workflow.remove(folder, ids, camera, before, older_than)
    say(f"Removed {plural(removed, 'crop')}. {folder} has {len(gallery):,}.")


@app.command()
def calibrate(
    folder: GalleryFolder,
    pairs: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Add verdicts from a CSV with the columns query, crop and same."
        ),
    ] = None,
    device: Device = None,
) -> None:
    """Link again, using the matches that you confirmed or rejected."""
    from samecar.workflows import gallery as workflow

    verdicts = workflow.calibrate(folder, pairs, device)
    confirmed = sum(verdict.same for verdict in verdicts)
    say(
        f"The vehicles and probabilities of {folder} now follow {confirmed:,} confirmed and "
        f"{plural(len(verdicts) - confirmed, 'rejected pair')}."
    )


@app.command()
def link(
    folder: GalleryFolder,
    out: Annotated[
        Path,
        typer.Option(metavar="FILE.csv", help="The table to write, with a row for each track."),
    ],
    after: After = None,
    before: Before = None,
    routes: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Allow only the moves between cameras in this CSV, which has the columns from, "
            "to, min_seconds and max_seconds.",
        ),
    ] = None,
    site: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A site.toml that names entries and exits.")
    ] = None,
    min_similarity: Annotated[
        float | None,
        typer.Option(
            metavar="COSINE", help="Use this threshold in place of the learnt appearance model."
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Join tracks into vehicles' journeys, by appearance and time.

    The gallery keeps --routes, --site and --min-similarity for later tracks, until the next link.
    """
    from samecar.workflows import gallery as workflow

    done = workflow.link(folder, out, routes, min_similarity, site=site, after=after, before=before)
    tracks, vehicles = plural(done.tracks, "track"), plural(done.vehicles, "vehicle")
    say(f"Joined {tracks} into {vehicles}, and wrote {out}.")
    if done.vehicles < done.tracks:
        say(
            f"By its own estimate, {done.legs_right:.0f}% of the legs from one track to the next "
            f"are right, and {done.legs_found:.0f}% of the true legs were found."
        )
        if min_similarity is not None:
            say("Those estimates assume that --min-similarity is right, so do not rely on them.")
        if not done.time_tells:
            say("No typical travel times were found, so appearance alone decided.")
            say("Both estimates are then rough, and the second is a cautious one.")
    for camera, ahead in done.clock_faults.items():
        say(f"The clock of camera {camera} is {_offset(ahead)}. Linking has allowed for that.")
    for camera, miss in done.fit_no_route.items():
        hint = f", as if its clock were {_offset(miss)}" if miss else ""
        say(f"Camera {camera} fits no route{hint}. Check its clock and its routes.")
    if as_json:
        print(json.dumps(done._asdict(), indent=2))


def _offset(ahead: float) -> str:
    return f"{timedelta(seconds=round(abs(ahead)))} {'ahead' if ahead > 0 else 'behind'}"
