"""What people know about the cameras and the tracks, which outranks all that is learnt."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from samecar.arrays import Ints

Pairs = Ints | Sequence[tuple[int, int]]
Routes = Mapping[tuple[int, int], Sequence[tuple[float, float]]]


@dataclass(frozen=True, eq=False)
class Constraints:
    """Cameras are given by their codes, and tracks by their rows."""

    routes: Routes | None = None
    """For each pair of cameras, from and to, the ranges of seconds from one track's end to the
    next one's start. If there are routes, every leg must be one."""
    same: Pairs = ()
    different: Pairs = ()
    roles: Mapping[int, Literal["entry", "exit"]] = field(default_factory=dict)
    """A vehicle passes entries and exits in turn."""
    min_similarity: float | None = None
    """A mean cosine that decides what looks alike, in place of the learnt appearance model."""
