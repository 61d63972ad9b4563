"""The `samecar` command, and the arguments that its subcommands share."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

_SECTIONS = {
    "From video": ["demo", "survey", "crops", "watch"],
    "Models": ["inspect", "adapt", "train", "evaluate", "embed", "export"],
    "Galleries": ["index", "search", "serve", "link", "traffic", "calibrate", "remove", "reembed"],
    "Research": ["ablate", "stylize", "viewpoints", "train-detector"],
}


class _GroupedCommands(TyperGroup):
    """Lists the commands by purpose, each with the whole first line of its help."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for title, names in _SECTIONS.items():
            rows = [(name, (self.commands[name].help or "").splitlines()[0]) for name in names]
            with formatter.section(title):
                formatter.write_dl(rows)


app = typer.Typer(
    cls=_GroupedCommands,
    help="Vehicle re-identification: find the same vehicle across your cameras, without labels."
    "\n\nA crop is an image of one vehicle, a track is one vehicle's crops as it passes one "
    "camera, and a gallery is a searchable store of crops. To see it all work, run `samecar demo`.",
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
        metavar="MODEL",
        help="A folder that adapt or train wrote, or a name such as timm/resnet18.tv_in1k.",
    ),
]
Pattern = Annotated[
    str | None,
    typer.Option(
        "--pattern",
        metavar="PATTERN",
        help="What the crops' paths mean, such as '{camera}/{track}/*.jpg'.",
    ),
]
Split = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Use only this part of DATA, such as train or test_1600."),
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
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
After = Annotated[
    str | None,
    typer.Option(metavar="TIME", help="Only tracks from this time on, such as 2025-03-14T08:00Z."),
]
Before = Annotated[str | None, typer.Option(metavar="TIME", help="Only tracks before this time.")]
Interval = Annotated[
    str,
    typer.Option(metavar="LENGTH", help="Also count traffic in periods of this length: 5min, 1h."),
]
