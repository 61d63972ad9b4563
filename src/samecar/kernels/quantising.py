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
from samecar.kernels.simd import SIMD_WIDTH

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


class Packed(NamedTuple):
    """Matrices laid out for `simd.multiply`: a block for each `SIMD_WIDTH` of their columns."""

    values: Shorts
    """Blocks x matrices x pairs of rows x `SIMD_WIDTH` x 2."""
    scales: Floats
    """Blocks x matrices x `SIMD_WIDTH`."""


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
def pack(columns: Floats, mixing: Floats) -> Packed:
    """Quantise the matrices whose column c is `mixing @ columns[c]`. Their height must be even."""
    (count, parts, height), matrices = columns.shape, len(mixing)
    shape = -(-count // SIMD_WIDTH), matrices, height // 2, SIMD_WIDTH
    pairs = aligned(shape[0] * matrices * height // 2 * SIMD_WIDTH, np.int32).reshape(shape)
    scales = np.zeros((shape[0], matrices, SIMD_WIDTH), np.float32)
    column, rounded = np.empty(height, np.float32), np.zeros((SIMD_WIDTH, height), np.int16)
    for block, matrix in np.ndindex(shape[:2]):
        for element in range(min(SIMD_WIDTH, count - block * SIMD_WIDTH)):
            column[:] = 0
            for part in range(parts):
                weight = mixing[matrix, part]
                if weight != 0:
                    for k in range(height):
                        column[k] += weight * columns[block * SIMD_WIDTH + element, part, k]
            squares = np.float32(0)
            for k in range(height):
                squares += column[k] * column[k]
            scale = scales[block, matrix, element] = scale_for(squares)
            for k in range(height):
                rounded[element, k] = np.int32(np.rint(column[k] / scale))
        in_pairs = rounded.view(np.int32)
        for k in range(height // 2):
            for element in range(SIMD_WIDTH):
                pairs[block, matrix, k, element] = in_pairs[element, k]
    return Packed(pairs.view(np.int16), scales)


@kernel
def empty(shape: tuple[int, int, int, int]) -> Floats:
    """Allocate aligned images."""
    return aligned(shape[0] * shape[1] * shape[2] * shape[3], np.float32).reshape(shape)
