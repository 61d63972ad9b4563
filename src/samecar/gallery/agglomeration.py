"""Average-linkage clustering on a sparse graph, under constraints."""

import heapq
import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from samecar.arrays import Floats


@dataclass(frozen=True, slots=True)
class Group:
    """Some tracks, the mean of their vectors, and how many are from each known camera."""

    rows: list[int]
    mean: Floats
    cameras: Counter[str]

    def likeness(self, other: "Group", penalty: float) -> float:
        """The mean over all pairs of their dot product, less `penalty` if on one camera."""
        on_one_camera = sum(count * other.cameras[name] for name, count in self.cameras.items())
        share = on_one_camera / (len(self.rows) * len(other.rows))
        return float(self.mean @ other.mean) - penalty * share

    def joined(self, other: "Group") -> "Group":
        rows = self.rows + other.rows
        total = len(self.rows) * self.mean + len(other.rows) * other.mean
        return Group(rows, total / len(rows), self.cameras + other.cameras)


class Agglomeration:
    """Groups, numbered as they are made, and the joins between them that reach `least`.

    Only groups that a proposed pair connects are compared, and only rows that `may_share` join.
    """

    def __init__(
        self,
        singles: Sequence[Group],
        least: float,
        penalty: float,
        may_share: Callable[[Sequence[int]], bool],
    ) -> None:
        self._least, self._penalty, self._may_share = least, penalty, may_share
        self._groups = dict(enumerate(singles))
        self._numbers = itertools.count(len(singles))
        self._neighbours: dict[int, set[int]] = {number: set() for number in self._groups}
        self._joined_into: dict[int, int] = {}
        self._queue: list[tuple[float, int, int]] = []

    def propose(self, pairs: Iterable[Sequence[int]]) -> None:
        """Connect single rows, before any join."""
        for one, other in pairs:
            if other not in self._neighbours[one] and self._offer(one, other):
                self._neighbours[one].add(other)
                self._neighbours[other].add(one)

    def join(self, one: int, other: int) -> None:
        """Join the groups that now hold these two, however unlike they are."""
        one, other = self._latest(one), self._latest(other)
        if one == other or not self._may_share(self._groups[one].rows + self._groups[other].rows):
            return
        new = self._joined_into[one] = self._joined_into[other] = next(self._numbers)
        self._groups[new] = self._groups.pop(one).joined(self._groups.pop(other))
        around = (self._neighbours.pop(one) | self._neighbours.pop(other)) - {one, other}
        self._neighbours[new] = around
        for near in around:
            self._neighbours[near] -= {one, other}
            self._neighbours[near].add(new)
            self._offer(near, new)

    def finish(self) -> list[Group]:
        """Join the two most alike groups, again and again, and return those that are left."""
        while self._queue:
            _, one, other = heapq.heappop(self._queue)
            if one in self._groups and other in self._groups:
                self.join(one, other)
        return list(self._groups.values())

    def _offer(self, one: int, other: int) -> bool:
        likeness = self._groups[one].likeness(self._groups[other], self._penalty)
        if is_enough := likeness >= self._least:
            heapq.heappush(self._queue, (-likeness, one, other))
        return is_enough

    def _latest(self, number: int) -> int:
        while number in self._joined_into:
            number = self._joined_into[number]
        return number
