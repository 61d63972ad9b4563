"""The geometry of the flow diagram: a dot for each camera, and a half arrow for each link."""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse.csgraph import minimum_spanning_tree

from samecar.arrays import Doubles
from samecar.report.traffic import layout
from samecar.report.traffic.charts import points_text
from samecar.traffic import Traffic

_MOST_CAMERAS = 120
_ARROWS_A_CAMERA = 4
_LEAST_SHARE = 0.1
_MOST_NUMBERED = 18
_LONGEST_SHORT_NAME = 10
_MARGINS = np.array([62, 34])
_THICKEST, _GAP, _CLEAR_OF_DOT = 12, 1.2, 11
_COMPASS = np.exp(2j * np.pi * np.arange(8) / 8)


class Dot(NamedTuple):
    """A camera, and where its name goes."""

    name: str
    at: Doubles
    label_at: Doubles
    anchor: str


class Arrow(NamedTuple):
    """A link's row, the outlines of its count and of its range's top, and where its number goes."""

    row: dict[str, Any]
    outline: str
    high_outline: str
    label_at: Doubles | None


class Diagram(NamedTuple):
    """All that the template draws."""

    size: Doubles
    dots: list[Dot]
    arrows: list[Arrow]
    is_map: bool
    is_large: bool
    has_long_names: bool


def flow_diagram(traffic: Traffic) -> Diagram:
    """Lay out the busiest cameras and the main links between them."""
    counts, links = traffic.tables["counts"], traffic.tables["links"]
    names = counts["camera"][np.argsort(-counts["count"], kind="stable")[:_MOST_CAMERAS]].tolist()
    code = {name: index for index, name in enumerate(names)}
    origin, destination = (
        np.array([code.get(name, -1) for name in links[end]], np.int64) for end in ("from", "to")
    )
    shown = np.flatnonzero((origin != destination) & (origin >= 0) & (destination >= 0))
    shown = shown[np.argsort(-links["count"][shown], kind="stable")]
    is_main = links["count"][shown] >= _LEAST_SHARE * links["count"][shown].max(initial=0)
    is_main[_ARROWS_A_CAMERA * len(names) :] = False
    # A spanning tree of the busiest links keeps quiet cameras from being drawn adrift.
    ranks = np.zeros((len(names), len(names)))
    ranks[origin[shown], destination[shown]] = 1 + np.arange(len(shown))
    is_main[minimum_spanning_tree(ranks).data.astype(int) - 1] = True
    shown = shown[is_main][::-1]
    links, origin, destination = links.take(shown), origin[shown], destination[shown]

    if is_map := all(name in traffic.positions for name in names):
        points = layout.on_the_map(np.array([traffic.positions[name] for name in names]))
    else:
        points = layout.by_travel_time(len(names), origin, destination, links["median_seconds"])
    has_long_names = max(map(len, names)) > _LONGEST_SHORT_NAME
    room = max(1.0, len(names) / 20) ** 0.5
    points = layout.fit(points, 420 * room, 390 * room, apart=110 if has_long_names else 60)
    size = np.maximum(points.max(axis=0) + 2 * _MARGINS, (420 + 2 * _MARGINS[0], 0))
    spots = (points + (size - points.max(axis=0)) / 2) @ (1, 1j)

    # Thinner arrows where they are short.
    thickest = min(
        _THICKEST, abs(spots[origin] - spots[destination]).sum() / max(len(links), 1) / 11
    )
    scale = thickest / max(links["count"].max(initial=0), 1)
    has_room = len(links) <= _MOST_NUMBERED and thickest > 0.8 * _THICKEST
    is_numbered = has_room and not has_long_names
    arrows = [
        _arrow(row, spots[one], spots[other], scale, is_numbered)
        for row, one, other in zip(links.records(), origin, destination, strict=True)
    ]
    dots = []
    for index, name in enumerate(names):
        neighbours = spots[np.r_[destination[origin == index], origin[destination == index]]]
        dots.append(_dot(name, spots[index], neighbours, np.delete(spots, index)))
    return Diagram(size.round(), dots, arrows, is_map, len(names) > 30, has_long_names)


def _arrow(
    row: dict[str, Any], start: complex, end: complex, scale: float, is_numbered: bool
) -> Arrow:
    """Points are complex numbers, so that turning an outline is one product."""
    length, heading = abs(end - start) - 2 * _CLEAR_OF_DOT, (end - start) / abs(end - start)
    tail = start + heading * (_CLEAR_OF_DOT + 1j * _GAP)

    def thickness(count: float) -> float:
        return min(max(scale * count, 0.9), 2 * _THICKEST)

    def outline(width: float) -> str:
        neck = length - min(7 + 1.2 * width, 0.6 * length)
        corners = [0, length, neck + 1j * (1.4 * width + 3), neck + 1j * width, 1j * width]
        placed = tail + heading * np.array(corners)
        return points_text(placed.real, placed.imag)

    usual, high = thickness(row["count"]), thickness(row["count_high"])
    beside = high + 10 + 4.5 * len(f"{row['count']:,}") * abs(heading.imag)
    label = tail + heading * (0.45 * length + 1j * beside)
    return Arrow(row, outline(usual), outline(high), _xy(label) if is_numbered else None)


def _dot(name: str, spot: complex, neighbours: np.ndarray, others: np.ndarray) -> Dot:
    """Put the name on the side that is clearest of arrows and of other cameras."""
    towards = np.r_[neighbours, others[abs(others - spot) < 90]] - spot
    crowding = np.exp(3 * (_COMPASS[:, None].conj() * towards / abs(towards)).real).sum(axis=1)
    # A long name would leave the picture if it went to one side.
    crowding += 0.01 * abs(_COMPASS.real) + 1e3 * (len(name) > 6) * (abs(_COMPASS.real) > 0.1)
    side = _COMPASS[crowding.argmin()]
    anchor = ("end", "middle", "start")[1 + round(side.real)]
    return Dot(name, _xy(spot), _xy(spot + 12 * side.real + 21j * side.imag), anchor)


def _xy(point: complex) -> Doubles:
    return np.array([point.real, point.imag]).round(1)
