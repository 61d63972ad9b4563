"""From float32 rows to int16 rows and their scales.

Each row is scaled to a length of `FULL_SCALE`. No value then overflows 16 bits, and by the
Cauchy-Schwarz inequality no product of two rows overflows 32.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numba import njit
from numpy.typing import NDArray

from samecar.arrays import Floats
from samecar.kernels.simd import LANES

Function = TypeVar("Function", bound=Callable[..., Any])
Shorts = NDArray[np.int16]
FULL_SCALE = 32_000

# Not all of fastmath, since NaN must spread: it is how training notices that it has diverged.
_REORDERING = {"reassoc", "contract", "arcp", "nsz"}
_OPTIONS: dict[str, Any] = {"fastmath": _REORDERING, "error_model": "numpy"}
inlined = njit(forceinline=True, **_OPTIONS)


def kernel(function: Function) -> Function:
    """Compile a function on its first call, and keep it on disk if anywhere can be written to."""
    compiled: Any = njit(nogil=True, **_OPTIONS)(function)
    with suppress(RuntimeError):
        compiled.enable_caching()
    return compiled


class Panels(NamedTuple):
    """Matrices laid out for `simd.multiply`: a panel for each `LANES` of their columns."""

    values: Shorts
    """Panels x matrices x pairs of rows x `LANES` x 2."""
    scales: Floats
    """Panels x matrices x `LANES`."""


@inlined
def scale_for(squared_length: float) -> np.float32:
    """Return what one integer step is worth in a row of this squared length."""
    return np.sqrt(np.float32(squared_length)) * np.float32(1 / FULL_SCALE) + np.float32(1e-20)


@inlined
def aligned(size: int, dtype: type) -> np.ndarray:
    """Allocate an array that starts on a cache line, so that no vector straddles two."""
    room: np.ndarray = np.empty(size + 64, dtype)
    return room[-np.int64(room.ctypes.data) % 64 // room.itemsize :][:size]


@kernel
def pack(columns: Floats, mixing: Floats) -> Panels:
    """Quantise the matrices whose column c is `mixing @ columns[c]`. Their height must be even."""
    (count, parts, height), matrices = columns.shape, len(mixing)
    shape = -(-count // LANES), matrices, height // 2, LANES
    pairs = aligned(shape[0] * matrices * height // 2 * LANES, np.int32).reshape(shape)
    scales = np.zeros((shape[0], matrices, LANES), np.float32)
    column, rounded = np.empty(height, np.float32), np.zeros((LANES, height), np.int16)
    for panel, matrix in np.ndindex(shape[:2]):
        for lane in range(min(LANES, count - panel * LANES)):
            column[:] = 0
            for part in range(parts):
                weight = mixing[matrix, part]
                if weight != 0:
                    for k in range(height):
                        column[k] += weight * columns[panel * LANES + lane, part, k]
            squares = np.float32(0)
            for k in range(height):
                squares += column[k] * column[k]
            scale = scales[panel, matrix, lane] = scale_for(squares)
            for k in range(height):
                rounded[lane, k] = np.int32(np.rint(column[k] / scale))
        in_pairs = rounded.view(np.int32)
        for k in range(height // 2):
            for lane in range(LANES):
                pairs[panel, matrix, k, lane] = in_pairs[lane, k]
    return Panels(pairs.view(np.int16), scales)


@kernel
def empty(shape: tuple[int, int, int, int]) -> Floats:
    """Allocate aligned images."""
    return aligned(shape[0] * shape[1] * shape[2] * shape[3], np.float32).reshape(shape)
