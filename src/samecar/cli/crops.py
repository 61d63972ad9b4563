"""`samecar crops`."""

from pathlib import Path
from typing import Annotated

import typer

from samecar.cli.app import Device, app
from samecar.wording import plural

CameraName = Annotated[str, typer.Option(metavar="NAME", help="The camera's name.")]
PerTrack = Annotated[
    int, typer.Option(min=1, metavar="N", help="The most crops to keep of a track.")
]
DetectorName = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Another object detector: a Hugging Face name or a folder."),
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
    typer.Option(metavar="N", help="The frame rate of a file with no timestamps, such as .h265."),
]
Stream = Annotated[
    int | None,
    typer.Option(metavar="N", help="Which video stream to read, from 0, if there are several."),
]
MaxGap = Annotated[
    float | None,
    typer.Option(
        metavar="SECONDS", help="Take a longer jump in timestamps for a clock reset, not a pause."
    ),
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
        typer.Option(metavar="FILE", help="Use your own tracker's output, and skip detection."),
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
            metavar="N|WxH",
            help="With --tracks: a factor for its boxes, or the picture size the tracker saw.",
        ),
    ] = None,
    stride: Annotated[
        int | None, typer.Option(metavar="N", help="With --tracks: it counts only every Nth frame.")
    ] = None,
    first_frame: Annotated[
        int | None, typer.Option(metavar="N", help="With --tracks: its number for the first frame.")
    ] = None,
    classes: Annotated[
        str | None,
        typer.Option(metavar="LIST", help="With --tracks: its vehicle classes, as 0=car,1=truck."),
    ] = None,
) -> None:
    """Track the vehicles in one video, and save a few crops of each."""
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
    track_count = len({crop.track for crop in sightings})
    counts = f"{plural(len(sightings), 'crop')} of {plural(track_count, 'track')}"
    if done.is_new:
        print(f"Wrote {counts} to {done.folder}\nCheck them in {done.folder / SHEET_NAME}")
    else:
        print(f"Nothing to do: {done.folder} has this video's {counts}.")
