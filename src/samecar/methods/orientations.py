"""The split of section 3.4 of the dual-level viewpoint paper, for bins that are far from even."""

from collections.abc import Sequence

import numpy as np

from samecar.arrays import Ints, Mask

_LEAST_SHARE = 0.1
_TRIES = 50


def split_by_orientation(
    binnings: Sequence[Ints], clustered: Mask, share: float, random: np.random.Generator
) -> Mask:
    """Mark the meta-train images: those in a random `share` of the bins that are in use.

    Each side must get enough of the clustered images. If the first way of binning cannot give
    that, the next is tried, and at last each image is a bin of its own.
    """
    least = min(_LEAST_SHARE, share / 2, (1 - share) / 2)
    for bins in (*binnings, np.arange(len(clustered))):
        used = np.unique(bins[clustered])
        count = int(np.clip(round(share * len(used)), 1, max(len(used) - 1, 1)))
        for _ in range(_TRIES):
            chosen = np.isin(bins, random.choice(used, count, replace=False))
            if least <= chosen[clustered].mean() <= 1 - least:
                return chosen
    return chosen
