"""Messages and progress bars. All go to standard error, which leaves standard output to results."""

import os
from collections.abc import Iterable, Iterator
from typing import TypeVar

from rich.console import Console

Item = TypeVar("Item")

# Under torchrun only the first process speaks. Markup is off so that users' text stays text.
console = Console(
    stderr=True, markup=False, highlight=False, soft_wrap=True, quiet=os.getenv("RANK", "0") != "0"
)


def say(message: str) -> None:
    """Tell the user something."""
    console.print(message)


def with_progress(items: Iterable[Item], what: str, total: int | None = None) -> Iterator[Item]:
    """Yield the items, with a progress bar if someone is watching."""
    if not console.is_terminal:
        yield from items
        return
    from rich.progress import track

    yield from track(items, what, total=total, console=console, transient=True)
