"""The `samecar` command, and the arguments that its subcommands share."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer(
    help="Vehicle re-identification: find the same vehicle across your cameras, without labels.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

DATA_HELP = "A folder of crops, a benchmark's root, or a CSV with a path column."

Data = Annotated[Path, typer.Argument(metavar="DATA", help=DATA_HELP)]
ModelName = Annotated[
    str,
    typer.Argument(
        metavar="MODEL", help="A run or model folder, or a timm name such as timm/resnet18.tv_in1k."
    ),
]
Pattern = Annotated[
    str | None, typer.Option(help="The folder's layout, such as '{camera}/{track}/*.jpg'.")
]
Split = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Use only this split, such as train or test_1600."),
]
GalleryFolder = Annotated[
    Path, typer.Option("--gallery", metavar="DIR", help="The gallery's folder.")
]
Device = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", help="cpu, cuda, cuda:1 or mps. By default, a GPU if there is one."
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON value and nothing else.")]
