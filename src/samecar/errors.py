"""The errors that a user can act on. The command line shows each as one message."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class SamecarError(Exception):
    """A failure whose message says what happened and what to do about it."""


class InputError(SamecarError, ValueError):
    """A file, option or value is wrong. The message names it and the cause."""


class TrainingError(SamecarError):
    """Training failed on this data, and stopped without saving a model."""


class MissingExtraError(SamecarError, ImportError):
    """An optional group of packages is not installed."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import in this block into a message that says what to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        if (error.name or "").startswith("samecar."):
            raise  # No extra would supply one of our own modules.
        raise MissingExtraError(
            f"This needs the package {error.name}. Install samecar with its '{extra}' extra: "
            f'in its folder, run  pip install ".[{extra}]"'
        ) from error


def some(names: Iterable[object], most: int = 5) -> str:
    """List the first few names for a message, and count the rest."""
    listed = [str(name) for name in names]
    rest = f" and {len(listed) - most:,} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + rest
