"""Journeys as the compiled loops hold them."""

from typing import NamedTuple

import numpy as np

from samecar.arrays import Doubles, Ints
from samecar.association.compiling import inlined, inner


class Chain(NamedTuple):
    """Journeys as linked lists of tracks, in which -1 is none."""

    previous: Ints
    following: Ints
    first: Ints
    """Each track's journey's first track, which labels the vehicle."""
    score: Doubles
    """The log likelihood of each track's journey."""

    @classmethod
    def of_singles(cls, count: int) -> "Chain":
        return cls(np.full(count, -1), np.full(count, -1), np.arange(count), np.zeros(count))


@inlined
def read(chain: Chain, first: int, out: Ints) -> int:
    """Copy the journey that begins at `first` to `out`, and return its length."""
    length = 0
    while first >= 0:
        out[length], first = first, chain.following[first]
        length += 1
    return length


@inner
def write(chain: Chain, journey: Ints, length: int, score: float) -> None:
    """Make these tracks one journey."""
    for place in range(length):
        track = journey[place]
        chain.previous[track] = journey[place - 1] if place else -1
        chain.following[track] = journey[place + 1] if place + 1 < length else -1
        chain.first[track], chain.score[track] = journey[0], score


@inlined
def merge(one: Ints, one_length: int, other: Ints, other_length: int, out: Ints) -> int:
    """Write two journeys' tracks to `out` in order, and return how many there are."""
    left = right = 0
    for place in range(one_length + other_length):
        if right == other_length or (left < one_length and one[left] < other[right]):
            out[place] = one[left]
            left += 1
        else:
            out[place] = other[right]
            right += 1
    return one_length + other_length
