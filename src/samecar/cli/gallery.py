"""The commands that fill, empty and link a gallery."""

import json
from datetime import timedelta
from pathlib import Path
from typing import Annotated

import typer

from samecar.cli.app import AsJson, Data, Device, GalleryFolder, ModelName, Pattern, Split, app
from samecar.progress import say


@app.command()
def index(
    model: ModelName,
    data: Data,
    folder: GalleryFolder,
    pattern: Pattern = None,
    split: Split = None,
    device: Device = None,
) -> None:
    """Add crops to a gallery, creating it if need be, and link them into vehicles."""
    from samecar.workflows import gallery as workflow

    gallery, added, present = workflow.index(model, data, folder, pattern, split, device)
    say(f"Added {added:,} crops; {present:,} were there already. {folder} has {len(gallery):,}.")


@app.command()
def reembed(model: ModelName, folder: GalleryFolder, device: Device = None) -> None:
    """Change a gallery's model, keeping its IDs and verdicts."""
    from samecar.gallery import Gallery

    gallery = Gallery(folder, device=device)
    gallery.reembed(model)
    say(f"The {len(gallery):,} crops of {folder} are now embedded by {model}.")


@app.command()
def remove(
    folder: GalleryFolder,
    ids: Annotated[
        list[str] | None, typer.Option("--id", help="A crop's ID. May be repeated.")
    ] = None,
    camera: Annotated[str | None, typer.Option(help="Only this camera's crops.")] = None,
    before: Annotated[
        str | None, typer.Option(metavar="TIME", help="Only crops seen before this time.")
    ] = None,
    older_than: Annotated[
        str | None, typer.Option(metavar="AGE", help="Only crops older than this: 30d, 12h.")
    ] = None,
) -> None:
    """Erase the crops that meet every condition given."""
    from samecar.workflows import gallery as workflow

    gallery, removed = workflow.remove(folder, ids, camera, before, older_than)
    say(f"Removed {removed:,} crops. {folder} has {len(gallery):,}.")


@app.command()
def calibrate(
    folder: GalleryFolder,
    pairs: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="More verdicts: a CSV with query, crop and same."),
    ] = None,
    device: Device = None,
) -> None:
    """Link a gallery again with the pairs that people have confirmed and rejected."""
    from samecar.workflows import gallery as workflow

    verdicts = workflow.calibrate(folder, pairs, device)
    confirmed = sum(verdict.same for verdict in verdicts)
    say(
        f"The vehicles and probabilities of {folder} now follow {confirmed:,} confirmed and "
        f"{len(verdicts) - confirmed:,} rejected pairs."
    )


@app.command()
def link(
    folder: GalleryFolder,
    out: Annotated[Path, typer.Option(metavar="FILE.csv", help="Gets a row for each track.")],
    after: Annotated[
        str | None, typer.Option(metavar="TIME", help="Only tracks that start at or after this.")
    ] = None,
    before: Annotated[
        str | None, typer.Option(metavar="TIME", help="Only tracks that start before this.")
    ] = None,
    routes: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A CSV with from, to, min_seconds and max_seconds."),
    ] = None,
    site: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A site.toml that names entries and exits.")
    ] = None,
    min_similarity: Annotated[
        float | None,
        typer.Option(help="The cosine at which tracks look alike. By default it is learnt."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Join a gallery's tracks into vehicles, by their looks and times."""
    from samecar.workflows import gallery as workflow

    done = workflow.link(folder, out, routes, min_similarity, site=site, after=after, before=before)
    say(f"Joined {done.tracks:,} tracks into {done.vehicles:,} vehicles, and wrote {out}.")
    if done.vehicles < done.tracks:
        say(
            f"By its own estimate, {done.legs_right:.0f}% of the legs from one track to the next "
            f"are right, and {done.legs_found:.0f}% of the true legs were found."
        )
        if min_similarity is not None:
            say("Those estimates take --min-similarity on trust, so do not rely on them.")
        if not done.time_tells:
            say("No typical times between cameras were found, so looks alone decided.")
    for camera, ahead in done.clock_faults.items():
        say(f"The clock of camera {camera} is {_offset(ahead)}. Linking has allowed for that.")
    for camera, miss in done.fit_no_route.items():
        hint = f", as if its clock were {_offset(miss)}" if miss else ""
        say(f"Camera {camera} fits no route{hint}. Check its clock and its routes.")
    if as_json:
        print(json.dumps(done._asdict(), indent=2))


def _offset(ahead: float) -> str:
    return f"{timedelta(seconds=round(abs(ahead)))} {'ahead' if ahead > 0 else 'behind'}"
