"""`samecar crops`."""

from pathlib import Path
from typing import Annotated

import typer

from samecar.cli.app import app


@app.command()
def crops(
    video: Annotated[Path, typer.Argument(metavar="VIDEO", help="A video file from one camera.")],
    tracks: Annotated[
        Path, typer.Option(metavar="FILE", help="Its tracker's boxes, in MOTChallenge format.")
    ],
    camera: Annotated[str, typer.Option(metavar="NAME", help="The camera that filmed it.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to add the crops to.")],
    start: Annotated[
        str | None,
        typer.Option(
            metavar="TIME",
            help="The time of the first frame, such as 2025-03-14T08:30+01:00. UTC if no zone.",
        ),
    ] = None,
    per_track: Annotated[int, typer.Option(min=1, help="The most crops to keep of a track.")] = 5,
) -> None:
    """Cut the best few crops of each track out of a video."""
    from samecar.workflows.crops import crop_video

    done = crop_video(video, tracks, out, camera=camera, start=start, per_track=per_track)
    sightings = done.recording.crops.values()
    counts = f"{len(sightings):,} crops of {len({crop.track for crop in sightings}):,} tracks"
    if done.is_new:
        print(f"Wrote {counts} to {done.folder}")
    else:
        print(f"Nothing to do: {done.folder} has this video's {counts}.")
