"""`samecar crops`."""

from pathlib import Path
from typing import Annotated

import typer

from samecar.cli.app import Device, app

CameraName = Annotated[str, typer.Option(metavar="NAME", help="The camera's name.")]
PerTrack = Annotated[int, typer.Option(min=1, help="The most crops to keep of a track.")]
DetectorName = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="An object detector on the Hugging Face hub, or a folder."),
]
Region = Annotated[
    str | None,
    typer.Option(
        metavar="PIXELS",
        help="Only vehicles in this area: left,top,right,bottom, or a polygon's x,y,x,y,x,y...",
    ),
]
Fps = Annotated[
    float | None,
    typer.Option(metavar="N", help="The frame rate of a bare stream, such as a .h265 file."),
]
Stream = Annotated[
    int | None, typer.Option(metavar="N", help="Which of several video streams, from 0.")
]
MaxGap = Annotated[
    float | None,
    typer.Option(metavar="SECONDS", help="A longer leap in timestamps is a clock reset."),
]


@app.command()
def crops(
    video: Annotated[Path, typer.Argument(metavar="VIDEO", help="A video file from one camera.")],
    camera: CameraName,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to add the crops to.")],
    start: Annotated[
        str | None,
        typer.Option(
            metavar="TIME",
            help="The time of the first frame, such as 2025-03-14T08:30+01:00. UTC if no zone.",
        ),
    ] = None,
    per_track: PerTrack = 5,
    detector: DetectorName = None,
    region: Region = None,
    device: Device = None,
    fps: Fps = None,
    stream: Stream = None,
    max_gap: MaxGap = None,
    tracks: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Use your own tracker's file or folder: detect nothing."),
    ] = None,
    format: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="The columns of --tracks: mot, corners, centres, aicity, kitti, or a list such "
            "as frame,id,left,top,right,bottom,_,class.",
        ),
    ] = None,
    scale: Annotated[
        str | None,
        typer.Option(
            metavar="N|WxH", help="A factor for the boxes, or the picture size the tracker saw."
        ),
    ] = None,
    stride: Annotated[
        int | None, typer.Option(metavar="N", help="The tracker counted only every Nth frame.")
    ] = None,
    first_frame: Annotated[
        int | None, typer.Option(metavar="N", help="The tracker's number for the first frame.")
    ] = None,
    classes: Annotated[
        str | None,
        typer.Option(metavar="LIST", help="The tracker's vehicle classes, as in 0=car,1=truck."),
    ] = None,
) -> None:
    """Find and track the vehicles in a video, and save the best few crops of each."""
    from samecar.video.crop_folder import SHEET_NAME
    from samecar.video.trackfiles import TrackOptions
    from samecar.workflows.crops import crop_video, read_region

    done = crop_video(
        video,
        tracks,
        out,
        camera=camera,
        start=start,
        per_track=per_track,
        fps=fps,
        stream=stream,
        max_gap=max_gap,
        track_options=TrackOptions(format, scale, stride, first_frame, classes),
        detector=detector,
        region=read_region(region),
        device=device,
    )
    sightings = done.recording.crops.values()
    counts = f"{len(sightings):,} crops of {len({crop.track for crop in sightings}):,} tracks"
    if done.is_new:
        print(f"Wrote {counts} to {done.folder}\nCheck them in {done.folder / SHEET_NAME}")
    else:
        print(f"Nothing to do: {done.folder} has this video's {counts}.")
