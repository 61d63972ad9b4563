"""The adaptation methods. `find` also loads a user's own."""

import sys
from importlib import import_module
from pathlib import Path

from samecar.errors import InputError
from samecar.methods.method import Method

__all__ = ["BUILT_IN", "Method", "find"]

BUILT_IN = {
    "auto": "samecar.methods.auto:Auto",
    "cluster-contrast": "samecar.methods.cluster_contrast:ClusterContrast",
    "cap": "samecar.methods.cap:CAP",
    "ca-jaccard": "samecar.methods.cluster_contrast:CAJaccard",
    "dual-view": "samecar.methods.dual_view:DualView",
    "cross-style": "samecar.methods.cross_style:CrossStyle",
}


def find(name: str) -> type[Method]:
    """Return a built-in method, or the class that `module:Class` names."""
    module, colon, attribute = BUILT_IN.get(name, name).partition(":")
    if not colon:
        raise InputError(f"No method {name!r}. Choose {', '.join(BUILT_IN)}, or module:Class.")
    if name not in BUILT_IN:
        # A script finds the modules beside it, but an installed command does not.
        sys.path.append(str(Path.cwd()))
    try:
        method = getattr(import_module(module), attribute)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"The method {name} does not load: {error}") from error
    if not (isinstance(method, type) and issubclass(method, Method)):
        raise InputError(f"{name} is not a subclass of samecar.methods.Method.")
    return method
