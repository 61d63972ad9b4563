"""Fast CPU code in numba: matrix products and convolutions in 16-bit integers.

x86 multiplies 16-bit integers at twice the rate of floats. Unlike bf16 they are precise enough for
Winograd's method, and unlike int8 they need no calibration. Integer sums are exact, so no result
depends on the batch or on the number of threads.
"""

import os
import platform


def are_enabled() -> bool:
    """Whether networks may use the kernels. SAMECAR_KERNELS=off leaves everything to PyTorch."""
    is_x86 = platform.machine().lower() in ("x86_64", "amd64")
    return is_x86 and os.getenv("SAMECAR_KERNELS", "").lower() not in ("off", "0")
