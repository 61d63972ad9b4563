"""A hash of the code behind a method, so that a study never shows results of older code."""

import ast
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import find_spec, resolve_name
from pathlib import Path

from samecar.fingerprints import contents_of, digest
from samecar.methods import Method

_PACKAGE = Path(__file__).parents[1]
_INSTALLED = [Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib")]


def code_hash(method: type[Method]) -> str:
    """Hash all of samecar, a user's method, and the user's own modules that it imports."""
    hashes = {"samecar": contents_of(_PACKAGE, "*.py") + contents_of(_PACKAGE, "*.safetensors")}
    waiting = [each.__module__ for each in method.__mro__[: method.__mro__.index(Method)]]
    defining = set(waiting)
    while waiting:
        name = waiting.pop()
        file = None if name in hashes else _source_file(name)
        if file is None or file.is_relative_to(_PACKAGE):
            continue
        if name in defining or not any(map(file.is_relative_to, _INSTALLED)):
            hashes[name] = contents_of(file)
            waiting += _imports(name, file)
    return digest(hashes)


def _source_file(module: str) -> Path | None:
    origin = getattr(sys.modules.get(module), "__file__", None)
    with suppress(ImportError, ValueError):  # A name that was imported need not be a module.
        origin = origin or getattr(find_spec(module), "origin", None)
    return Path(origin) if origin and origin.endswith(".py") else None


def _imports(module: str, file: Path) -> Iterator[str]:
    package = module if file.name == "__init__.py" else module.rpartition(".")[0]
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield (parent := resolve_name("." * node.level + (node.module or ""), package))
            yield from (f"{parent}.{alias.name}" for alias in node.names)
