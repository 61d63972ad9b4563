"""`samecar watch`."""

import signal
import threading
from typing import TYPE_CHECKING, Annotated

import typer

from samecar.cli.app import Device, GalleryFolder, app
from samecar.cli.crops import CameraName, DetectorName, PerTrack, Region, Stream

if TYPE_CHECKING:
    from samecar.gallery import Sighting
    from samecar.video.track import Track


@app.command()
def watch(
    url: Annotated[
        str,
        typer.Argument(
            metavar="URL",
            envvar="SAMECAR_URL",
            help="An rtsp:// or http:// stream. If it has a password, set SAMECAR_URL instead: "
            "other users of this computer can see a command line.",
        ),
    ],
    camera: CameraName,
    gallery: GalleryFolder,
    model: Annotated[
        str | None,
        typer.Option("--model", metavar="MODEL", help="The model to use, if the gallery is new."),
    ] = None,
    keep: Annotated[
        str | None,
        typer.Option(metavar="AGE", help="Erase this camera's crops at this age, such as 30d."),
    ] = None,
    per_track: PerTrack = 5,
    detector: DetectorName = None,
    region: Region = None,
    device: Device = None,
    stream: Stream = None,
) -> None:
    """Add a live stream's vehicles to a gallery, until Ctrl-C."""
    from samecar.workflows import watch as workflow
    from samecar.workflows.crops import read_region

    stop = threading.Event()

    def on_signal(number: int, _: object) -> None:
        stop.set()
        signal.signal(number, signal.SIG_DFL)  # A second one ends it at once.

    previous = {each: signal.signal(each, on_signal) for each in (signal.SIGINT, signal.SIGTERM)}
    try:
        workflow.watch(
            url,
            gallery,
            camera=camera,
            model=model,
            keep=keep,
            per_track=per_track,
            detector=detector,
            region=read_region(region),
            stream=stream,
            device=device,
            stop=stop,
            on_vehicle=_show,
        )
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def _show(track: "Track", sighting: "Sighting", start: float) -> None:
    from samecar.data.times import format_time

    known = "new" if sighting.is_new else "seen before"
    line = f"{track.colour} {track.vehicle_class}: vehicle {sighting.vehicle}, {known}"
    print(f"{format_time(round(start))}  {line}", flush=True)
