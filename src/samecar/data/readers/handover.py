"""Which vehicle at the end of one video file is which at the start of the next."""

from collections.abc import Iterator
from itertools import product

import numpy as np
from pydantic import BaseModel

from samecar.arrays import Doubles
from samecar.data.boxes import iou

_LEAST_OVERLAP = 0.3


class Edge(BaseModel):
    """A track's box where it is nearest to the start or the end of its video."""

    box: tuple[float, float, float, float]
    velocity: tuple[float, float, float, float]
    """Of the box's four sides, in pixels a second."""
    margin: float
    """Seconds between this box and that end of the video."""


def match_edges(
    leaving: dict[str, Edge], entering: dict[str, Edge], gap: float
) -> Iterator[tuple[str, str]]:
    """Pair tracks whose boxes meet when they are moved on across the time between them.

    File names give starts only to the second, so the true gap may be none: the one of the two that
    fits better is taken.
    """
    pairings = [_pair(leaving, entering, each) for each in (0.0, gap)]
    yield from max(pairings, key=lambda pairs: sum(pairs.values()))


def _pair(
    leaving: dict[str, Edge], entering: dict[str, Edge], gap: float
) -> dict[tuple[str, str], float]:
    overlaps = {
        (one, other): _overlap(last, first, gap)
        for (one, last), (other, first) in product(leaving.items(), entering.items())
    }
    pairs: dict[tuple[str, str], float] = {}
    for (one, other), overlap in sorted(overlaps.items(), key=lambda item: -item[1]):
        if overlap >= _LEAST_OVERLAP and not any(a == one or b == other for a, b in pairs):
            pairs[one, other] = overlap
    return pairs


def _overlap(last: Edge, first: Edge, gap: float) -> float:
    """A box that the picture's edge cuts has a false velocity, so each may do all the moving."""
    seconds = last.margin + gap + first.margin
    ahead = seconds * np.array([[0], [0.5], [1]])
    return float(iou(_moved(last, ahead), _moved(first, ahead - seconds)).diagonal().max())


def _moved(edge: Edge, seconds: Doubles) -> Doubles:
    return np.add(edge.box, np.multiply(edge.velocity, seconds))
