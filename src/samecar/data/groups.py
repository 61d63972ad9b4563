"""Operations on rows that are grouped by an integer label, where -1 is in no group."""

import numpy as np
from scipy import sparse

from samecar.arrays import Floats, Ints


def members(labels: Ints) -> list[Ints]:
    """Return the rows of each label in use, in order."""
    rows = np.flatnonzero(labels >= 0)
    rows = rows[np.argsort(labels[rows], kind="stable")]
    return np.split(rows, np.flatnonzero(np.diff(labels[rows])) + 1) if len(rows) else []


def group_means(features: Floats, groups: Ints, shrink: float = 0.0) -> Floats:
    """Return each group's mean, times n / (n + shrink), which pulls small groups towards zero."""
    rows = np.flatnonzero(groups >= 0)
    sizes = np.bincount(groups[rows])
    shares = (1 / (sizes[groups[rows]] + shrink)).astype(np.float32)
    return sparse.csr_array((shares, (groups[rows], rows)), (len(sizes), len(groups))) @ features
