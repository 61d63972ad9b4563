"""How this package's loops are compiled."""

from numba import njit

compiled = njit(cache=True, nogil=True, error_model="numpy")

inner = njit(cache=True, nogil=True, error_model="numpy", _nrt=False)
"""For functions that allocate nothing. Counting references to their many arrays would take
longer than their work."""

inlined = njit(cache=True, nogil=True, error_model="numpy", _nrt=False, forceinline=True)
"""For the smallest of those, where even passing the arrays would."""
