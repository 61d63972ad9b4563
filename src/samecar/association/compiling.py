"""How this package's loops are compiled."""

from typing import Any

from numba import njit

_OPTIONS: dict[str, Any] = {"cache": True, "nogil": True, "error_model": "numpy"}
_UNCOUNTED: dict[str, Any] = _OPTIONS | {"_nrt": False}

compiled: Any = njit(**_OPTIONS)

inner: Any = njit(**_UNCOUNTED)
"""For functions that allocate nothing. Counting references to their many arrays would take
longer than their work."""

inlined: Any = njit(**_UNCOUNTED, forceinline=True)
"""For the smallest of those, where even passing the arrays would."""
