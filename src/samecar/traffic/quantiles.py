"""Weighted quantiles of many groups at once."""

import numpy as np

from samecar.arrays import Doubles, Ints
from samecar.traffic.pairs import stable_argsort


class Quantiles:
    """Hazen's quantiles, of which the median is the usual one when the weights are equal."""

    def __init__(self, values: Doubles, weights: Doubles, groups: Ints, group_count: int) -> None:
        order = np.argsort(values)
        order = order[stable_argsort(groups[order])]
        self.weight = np.bincount(groups, weights, group_count)
        """Each group's total weight."""
        self._values = values[order]
        self._middles = weights[order].cumsum() - weights[order] / 2
        self._ends = np.r_[0, np.bincount(groups, minlength=group_count).cumsum()]

    def __call__(self, share: float | Doubles) -> Doubles:
        """Return each group's quantile, or NaN if it is empty."""
        result, filled = np.full(len(self.weight), np.nan), np.diff(self._ends) > 0
        if filled.any():
            wanted = (self.weight.cumsum() - (1 - share) * self.weight)[filled]
            first, last = self._ends[:-1][filled], self._ends[1:][filled] - 1
            wanted = wanted.clip(self._middles[first], self._middles[last])
            result[filled] = np.interp(wanted, self._middles, self._values)
        return result
