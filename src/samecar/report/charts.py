"""The data of the report's charts, placed on a small canvas that the template draws as SVG."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike
from sklearn.manifold import TSNE

from samecar.arrays import Doubles, Floats, Ints
from samecar.data.groups import members
from samecar.engine.learner import Metrics
from samecar.report.findings import Comparison, Monitored
from samecar.viewpoint.detector import Detector

# As narrow as a phone, so that text is never scaled down.
WIDTH, HEIGHT = 320, 200
LEFT, RIGHT, TOP, BOTTOM = 46, 308, 10, 160

_VEHICLES_MAPPED, _IMAGES_EACH = 10, 20
_CMC_RANKS = 20
# For each metric of a round: the chart's title, the line's name, and what good looks like.
_BY_ROUND = {
    "clusters": ("Clusters", "clusters", "Good: it levels off, near the number of vehicles."),
    "unclustered": ("Crops in no cluster", "crops left out", "Good: it falls, or stays low."),
    "loss": (
        "Training loss",
        "sum of all losses",
        "Good: it falls or stays level. A small rise is normal when clusters merge.",
    ),
    "mAP": ("True mAP", "mAP on --monitor", "Good: it rises, then levels off."),
    "rank1": ("True Rank-1", "Rank-1 on --monitor", "Good: it rises, then levels off."),
}


class LineChart(NamedTuple):
    """Named lines of points, and each tick's position and label."""

    title: str
    advice: str
    x_label: str
    lines: dict[str, list[list[float]]]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]


class Point(NamedTuple):
    """A crop on a t-SNE map."""

    x: float
    y: float
    vehicle: int
    yaw: float


def line_chart(
    title: str, advice: str, x_label: str, x: ArrayLike, lines: Mapping[str, ArrayLike]
) -> LineChart:
    """Place lines over shared values of x. The y axis starts at zero, and NaN is left out."""
    xs, ys = np.asarray(x), np.array(list(lines.values()), float)
    x_ticks = MaxNLocator(5, integer=xs.dtype.kind == "i").tick_values(xs[0], xs[-1])
    x_ticks = x_ticks[(x_ticks >= xs[0]) & (x_ticks <= xs[-1])]
    steps = MaxNLocator(5, steps=[1, 2, 5, 10], integer=bool((ys % 1 == 0).all()))
    y_ticks = np.asarray(steps.tick_values(0, max(np.nanmax(ys), 0) or 1))

    def across(values: Doubles) -> Doubles:
        return np.interp(values, xs[[0, -1]], (LEFT, RIGHT)).round(1)

    def up(values: Doubles) -> Doubles:
        return np.interp(values, y_ticks[[0, -1]], (BOTTOM, TOP)).round(1)

    points = [np.column_stack([across(xs), up(y)])[~np.isnan(y)].tolist() for y in ys]
    return LineChart(
        title,
        advice,
        x_label,
        dict(zip(lines, points, strict=True)),
        list(zip(across(x_ticks), map("{:,g}".format, x_ticks), strict=True)),
        list(zip(up(y_ticks), map("{:,g}".format, y_ticks), strict=True)),
    )


def by_round(rounds: Sequence[Metrics]) -> list[LineChart]:
    """Chart a stage's metrics. One round makes no curve, and nor does a loss that is never used."""
    columns = {name: [each.get(name, np.nan) for each in rounds] for name in _BY_ROUND}
    columns["loss"] = [
        sum(value for name, value in each.items() if name.endswith("loss")) or np.nan
        for each in rounds
    ]
    return [
        line_chart(title, advice, "round", range(1, len(rounds) + 1), {label: columns[name]})
        for name, (title, label, advice) in _BY_ROUND.items()
        if np.isfinite(columns[name]).sum() > 1
    ]


def cmc(monitored: Monitored) -> LineChart:
    """Chart the cumulative matching characteristic of both models."""
    scores = {"new model": monitored.after, "starting model": monitored.before}
    return line_chart(
        "Queries with a true match by each rank (%)",
        "Good: the new model's line is the higher one.",
        "rank",
        range(1, _CMC_RANKS + 1),
        {name: each.cmc[:_CMC_RANKS] for name, each in scores.items()},
    )


def pair_distances(distances: Mapping[str, tuple[Floats, Floats]]) -> list[LineChart]:
    """Chart the distances of matching pairs and of other pairs, under each change of light."""
    edges = np.linspace(0, 2, 31)
    kinds = {
        "Pairs of one vehicle": "Good: the lines overlap, well to the left of the other chart's.",
        "Pairs of two vehicles": "Good: the lines overlap, in a narrow peak on the right.",
    }
    return [
        line_chart(
            title,
            advice,
            "distance between embeddings",
            (edges[:-1] + edges[1:]) / 2,
            {change: np.histogram(pairs[kind], edges)[0] for change, pairs in distances.items()},
        )
        for kind, (title, advice) in enumerate(kinds.items())
    ]


def feature_maps(compared: Comparison, vehicles: Ints) -> dict[str, list[Point]]:
    """Map some vehicles' embeddings with t-SNE, for each model."""
    found = sorted(members(vehicles), key=len, reverse=True)
    if len(found) < 3:
        return {}
    # The larger half, since a vehicle with two images shows little.
    larger = np.random.default_rng(0).permutation(len(found) // 2 + 1)[:_VEHICLES_MAPPED]
    chosen = [found[index][:_IMAGES_EACH] for index in larger]
    rows = np.concatenate(chosen)
    yaws = Detector.load().detect(compared.images.pixels(rows))[1].round().tolist()
    numbers = np.repeat(range(len(chosen)), list(map(len, chosen))).tolist()
    maps = {}
    for title, embeddings in (("Starting model", compared.before), ("New model", compared.after)):
        tsne = TSNE(perplexity=min(10, len(rows) / len(chosen)), init="random", random_state=0)
        points = tsne.fit_transform(embeddings[rows]).astype(float)
        shares = (points - points.min(0)) / np.ptp(points, axis=0).clip(1e-9)
        x, y = (10 + shares * (WIDTH - 20, HEIGHT - 20)).round(1).T.tolist()
        maps[title] = list(map(Point, x, y, numbers, yaws))
    return maps
