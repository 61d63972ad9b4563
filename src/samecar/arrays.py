"""Names for the arrays that pass between the parts."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]
Texts = NDArray[np.object_]
Pixels = NDArray[np.uint8]
"""RGB, as height x width x 3 or a stack of those."""


def unit_rows(rows: Floats) -> Floats:
    """Scale each row to length one. A row of zeros stays as it is."""
    lengths = np.sqrt(np.einsum("...i,...i->...", rows, rows))[..., None]
    return rows / np.maximum(lengths, 1e-12)
