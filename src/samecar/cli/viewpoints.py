"""`samecar viewpoints` and `samecar train-detector`."""

from pathlib import Path
from typing import Annotated

import typer

from samecar.cli.app import Data, Device, Pattern, Split, app
from samecar.cli.learn import Assignments, Config, Minutes, Seed


@app.command()
def viewpoints(
    data: Data,
    out: Annotated[Path, typer.Option(metavar="FILE.csv", help="The table to write.")],
    pattern: Pattern = None,
    split: Split = None,
    boxes: Annotated[
        Path | None,
        typer.Option(
            metavar="PATH", help="Your own boxes of vehicle parts, as YOLO text or COCO JSON."
        ),
    ] = None,
    detector: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A folder that train-detector wrote.")
    ] = None,
    bins: Annotated[
        int,
        typer.Option(
            min=1, max=180, metavar="N", help="How many orientation bins to cut 180 degrees into."
        ),
    ] = 18,
    device: Device = None,
) -> None:
    """Estimate which side of its vehicle each crop shows.

    This writes a CSV, and beside it a contact sheet for checking the result by eye.
    """
    from samecar.workflows import viewpoints as workflow

    workflow.viewpoints(
        data,
        out,
        pattern=pattern,
        split=split,
        boxes=boxes,
        detector=detector,
        bins=bins,
        device=device,
    )


@app.command()
def train_detector(
    boxes: Annotated[
        list[Path], typer.Argument(metavar="BOXES", help="COCO files or YOLO folders.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write.")],
    images: Annotated[
        Path | None,
        typer.Option(metavar="DATA", help="The crops, if they are not beside the boxes."),
    ] = None,
    start: Annotated[
        str | None,
        typer.Option(
            "--from",
            metavar="DIR",
            help="A detector to fine-tune, or 'imagenet'. By default, the built-in one.",
        ),
    ] = None,
    minutes: Minutes = None,
    seed: Seed = None,
    config: Config = None,
    assignments: Assignments = None,
    device: Device = None,
) -> None:
    """Fine-tune the part detector that viewpoints uses.

    It finds windows, mirrors and lights. It is not the detector that finds vehicles in video.
    """
    from samecar.settings import from_user, given
    from samecar.workflows import train_detector as workflow

    chosen = from_user(config, assignments or []) | given(minutes=minutes, seed=seed)
    workflow.train_detector(boxes, out, images=images, start=start, settings=chosen, device=device)
