"""Plots, as SVG. No text of a user's goes through them."""

import io
from collections.abc import Mapping, Sequence

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from sklearn.manifold import TSNE

from samecar.arrays import Floats, Ints
from samecar.data.groups import members
from samecar.engine.learner import Metrics
from samecar.report.findings import Comparison, Monitored
from samecar.viewpoint.angles import VIEWS, views
from samecar.viewpoint.detector import Detector

_BEFORE, _AFTER = "#8a94a0", "#1f6feb"
_VEHICLES_MAPPED, _IMAGES_EACH = 10, 20
_MARKERS = "^P<Xv*>o"
_TITLES = {
    "clusters": "Clusters",
    "unclustered": "Images in no cluster",
    "mAP": "True mAP",
    "rank1": "True Rank-1",
}


def panels(count: int, height: float = 2.6) -> tuple[Figure, list[Axes]]:
    """Make a row of plots in the report's style."""
    figure = Figure(figsize=(10, height), layout="constrained")
    axes = list(figure.subplots(1, count, squeeze=False)[0])
    for each in axes:
        each.spines[["top", "right"]].set_visible(False)
    return figure, axes


def as_svg(figure: Figure) -> bytes:
    """Render a figure."""
    file = io.BytesIO()
    with mpl.rc_context({"svg.hashsalt": "samecar"}):
        figure.savefig(file, format="svg", metadata={"Date": None, "Creator": None, "Type": None})
    return file.getvalue()


def by_round(rounds: Sequence[Metrics]) -> bytes:
    """Plot a stage's clusters, its total loss and any true scores."""
    lines = {
        title: [figures.get(name, np.nan) for figures in rounds]
        for name, title in _TITLES.items()
        if name in rounds[-1]
    }
    lines["Loss"] = [sum(v for k, v in figures.items() if k.endswith("loss")) for figures in rounds]
    figure, axes = panels(len(lines), 2.3)
    for each, (title, values) in zip(axes, lines.items(), strict=True):
        each.plot(range(1, len(values) + 1), values, "o-", color=_AFTER, markersize=4)
        each.set(title=title, xlabel="round", ylim=(0, 1.15 * np.nanmax(values) + 1e-6))
        each.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    return as_svg(figure)


def cmc(monitored: Monitored) -> bytes:
    """Plot how often a true match comes by each rank."""
    figure, (axes,) = panels(1)
    for name, scores, colour in (
        ("before", monitored.before, _BEFORE),
        ("after", monitored.after, _AFTER),
    ):
        axes.plot(range(1, 21), scores.cmc[:20], "o-", color=colour, label=name, markersize=4)
    axes.set(xlabel="rank", ylabel="queries matched (%)", ylim=(0, 102), xticks=[1, 5, 10, 15, 20])
    axes.legend(frameon=False, loc="lower right")
    return as_svg(figure)


def feature_map(compared: Comparison, vehicles: Ints) -> bytes | None:
    """Map some vehicles' embeddings with t-SNE: a colour a vehicle, and a shape a view."""
    found = sorted(members(vehicles), key=len, reverse=True)
    # The larger half, since a vehicle with two images shows little.
    larger = np.random.default_rng(0).permutation(len(found) // 2 + 1)[:_VEHICLES_MAPPED]
    if len(found) < 3:
        return None
    chosen = [found[place][:_IMAGES_EACH] for place in larger]
    rows = np.concatenate(chosen)
    sides = views(Detector.load().detect(compared.images.pixels(rows))[1])
    colours = np.repeat(mpl.color_sequences["tab10"][: len(chosen)], list(map(len, chosen)), axis=0)
    figure, axes = panels(2, 4)
    for each, title, embeddings in zip(
        axes, ("Before", "After"), (compared.before, compared.after), strict=True
    ):
        tsne = TSNE(perplexity=min(10, len(rows) / len(chosen)), init="random", random_state=0)
        points = tsne.fit_transform(embeddings[rows])
        for seen in members(sides):
            marker = _MARKERS[sides[seen[0]]]
            each.scatter(
                points[seen, 0], points[seen, 1], c=colours[seen], marker=marker, s=30, alpha=0.85
            )
        each.set(title=title, xticks=[], yticks=[])
    shapes = [Line2D([], [], color=_BEFORE, marker=marker, linestyle="") for marker in _MARKERS]
    figure.legend(shapes, VIEWS, loc="outside lower center", ncols=len(VIEWS), frameon=False)
    return as_svg(figure)


def pair_distances(distances: Mapping[str, tuple[Floats, Floats]]) -> bytes:
    """Plot the distances of like and unlike pairs under each change to the images."""
    figure, axes = panels(2)
    for kind, (each, title) in enumerate(zip(axes, ("Same vehicle", "Different"), strict=True)):
        for change, pairs in distances.items():
            each.hist(pairs[kind], 30, range=(0, 1.8), histtype="step", label=change)
        each.set(title=title, xlabel="distance", yticks=[])
    axes[1].legend(frameon=False, loc="upper left")
    return as_svg(figure)
