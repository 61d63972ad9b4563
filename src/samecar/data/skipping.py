"""How many bad files are too many, and how the user hears of the rest."""

from collections import defaultdict
from collections.abc import Sequence

from samecar.data.crops import Skipped
from samecar.errors import InputError, some
from samecar.progress import say
from samecar.wording import plural

_A_FEW = 20


def summarise(skipped: Sequence[Skipped]) -> list[str]:
    """Give a line for each reason, with its count and its first few files."""
    paths: dict[str, list[str]] = defaultdict(list)
    for path, reason in skipped:
        paths[reason].append(path)
    return [f"{len(names):,} {reason}: {some(names, 3)}" for reason, names in paths.items()]


def announce(skipped: Sequence[Skipped]) -> None:
    """Say what was left out."""
    for line in summarise(skipped):
        say(f"Skipped {line}")


def refuse_too_many(source: object, unreadable: Sequence[Skipped], total: int) -> None:
    """Stop if most images are bad, or more than a few and over a tenth."""
    if len(unreadable) > min(total / 2, max(_A_FEW, total / 10)):
        raise InputError(
            f"{source}: too many of its {plural(total, 'image')} cannot be read. "
            f"{'; '.join(summarise(unreadable))}. Repair or remove them."
        )
