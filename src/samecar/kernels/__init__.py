"""Fast CPU code in numba: matrix products and convolutions in 16-bit integers.

x86 multiplies 16-bit integers at twice the rate of floats. Unlike bf16 they are precise enough for
Winograd's method, and unlike int8 they need no calibration. Integer sums are exact, so no result
depends on the batch or on the number of threads.
"""

import os


def are_enabled() -> bool:
    """Whether networks may use the kernels. SAMECAR_KERNELS=off leaves everything to PyTorch."""
    return os.getenv("SAMECAR_KERNELS", "").lower() not in ("off", "0")
