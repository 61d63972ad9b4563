"""Legs, trips and stays all are pairs of tracks, which some labellings have and others lack."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from samecar.arrays import Doubles, Ints, Mask


@dataclass(frozen=True, eq=False)
class Pairs:
    """Each pair that any labelling has, once."""

    first: Ints
    last: Ints
    is_in: Mask
    """Labellings x pairs. The first labelling is the best answer, and the rest are samples."""

    @classmethod
    def gather(cls, each: Sequence[tuple[Ints, Ints]]) -> "Pairs":
        """Merge the first and last rows of each labelling's pairs."""
        keys = [np.sort(first << 32 | last) for first, last in each]
        # np.unique would hash them, which is many times slower than this sort.
        merged = np.sort(np.concatenate(keys))
        distinct = merged[np.diff(merged, prepend=-1) > 0]
        is_in = np.zeros((len(keys), len(distinct)), bool)
        for has, own in zip(is_in, keys, strict=True):
            has[np.searchsorted(distinct, own)] = True
        return cls(distinct >> 32, distinct & 0xFFFFFFFF, is_in)

    def __len__(self) -> int:
        return len(self.first)

    @property
    def is_matched(self) -> Mask:
        """Whether the best answer has it."""
        return self.is_in[0]

    @property
    def probability(self) -> Doubles:
        """The share of samples that have it."""
        return self.is_in[1:].mean(axis=0)

    @property
    def weight(self) -> Doubles:
        """The share of all labellings that have it, which unlike `probability` is never 0."""
        return self.is_in.mean(axis=0)

    def seconds(self, start: Doubles) -> Doubles:
        """The time from the start of its first track to that of its last."""
        return start[self.last] - start[self.first]

    def take(self, rows: Mask) -> "Pairs":
        """Return some of the pairs."""
        return Pairs(self.first[rows], self.last[rows], self.is_in[:, rows])


def stable_argsort(labels: Ints) -> Ints:
    """Order rows by label, with each label's staying in order. It is faster than NumPy's."""
    return np.sort(labels.astype(np.int64) << 32 | np.arange(len(labels))) & 0xFFFFFFFF


def consecutive(order: Ints, labels: Ints) -> tuple[Ints, Ints]:
    """Return the rows that follow each other in `order` and are of one vehicle."""
    in_order = labels[order]
    indices = np.flatnonzero(in_order[1:] == in_order[:-1])
    return order[indices], order[indices + 1]


def group(*keys: Ints) -> tuple[Ints, Ints]:
    """Number the combinations of keys, in sorted order. Return a row of each, and each row's."""
    combined = np.zeros(len(keys[0]), np.int64)
    for key in keys:
        least = key.min(initial=0)
        combined = combined * (key.max(initial=0) - least + 1) + (key - least)
    _, examples, groups = np.unique(combined, return_index=True, return_inverse=True)
    return examples, groups
