"""Which pixels of a map each pooled stripe averages, without PyTorch."""

from functools import cache

import numpy as np

from samecar.arrays import Floats


@cache
def stripe_weights(height: int, width: int, stripes: int, taper: float) -> tuple[Floats, Floats]:
    """Return each stripe's weights for the rows, and the weights for the columns. Each sums to 1.

    Weights fall along a parabola: by `taper` at the sides, and by half of it at the top and bottom.
    """
    rows = np.zeros((stripes, height))
    for k, stripe in enumerate(rows):
        span = slice(k * height // stripes, -(-(k + 1) * height // stripes))
        stripe[span] = _parabola(height, taper / 2)[span]
    columns = _parabola(width, taper)
    return (rows / rows.sum(1, keepdims=True)).astype("f"), (columns / columns.sum()).astype("f")


def _parabola(count: int, drop: float) -> np.ndarray:
    return 1 - drop * ((2 * np.arange(count) + 1) / count - 1) ** 2
