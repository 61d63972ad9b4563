"""The table as a picture: each row's mean, with a dot for each seed."""

from pathlib import Path
from textwrap import shorten

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from samecar.storage import replacing
from samecar.studies.table import Line, Table

_PLOTTED = {"mAP": "mAP", "rank1": "Rank-1"}


@mpl.rc_context({"text.parse_math": False})
def write_plot(table: Table, path: Path) -> None:
    """Draw the rows from the top down, as the table has them."""
    figure = Figure(figsize=(10, 1.2 + 0.36 * len(table.lines)), layout="constrained")
    axes = figure.subplots(1, len(_PLOTTED))
    for each, (score, title) in zip(axes, _PLOTTED.items(), strict=True):
        each.spines[["top", "right"]].set_visible(False)
        _draw(each, table.lines, score)
        each.set(xlabel=f"{title} (%)", yticks=[], ylim=(len(table.lines) - 0.4, -0.6))
    names = [shorten(table.name_of(line), 60) for line in table.lines]
    axes[0].set_yticks(range(len(names)), names)
    figure.suptitle(table.title)
    with replacing(path) as partial:
        figure.savefig(partial, dpi=130)


def _draw(axes: Axes, lines: list[Line], score: str) -> None:
    top = max((value for line in lines for value in line.values(score)), default=0) or 100
    for place, line in enumerate(lines):
        mean, values = line.mean(score), line.values(score)
        axes.barh(place, mean or 0, 0.65, color="#a8c7fa")
        axes.plot(values, [place] * len(values), "o", color="#0b3d91", markersize=3.5)
        label = line.status if mean is None else f"{mean:.1f}"
        axes.text(max(values, default=0) + 0.025 * top, place, label, va="center")
    axes.set_xlim(0, 1.15 * top)
