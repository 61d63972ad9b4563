"""The command line: parse, call the library, show."""

import atexit
import gc
import io
import pkgutil
import sys
import warnings
from importlib import import_module

from samecar.cli.app import app
from samecar.errors import SamecarError

_INTERRUPTED = 130

for _module in pkgutil.iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")


def main() -> None:
    """Run a command. An error that the user can fix is one message, with exit code 2."""
    # Importing torch makes many long-lived objects, which the collector would scan repeatedly.
    gc.set_threshold(*gc.get_threshold()[:2], 1000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # We refuse huge images ourselves, and name them.
    warnings.filterwarnings("ignore", message=".*decompression bomb")
    try:
        app(prog_name="samecar")
    except (SamecarError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    except SystemExit as stop:
        if stop.code == _INTERRUPTED:
            print("\nStopped. Repeat the same command to resume.", file=sys.stderr)
        raise
