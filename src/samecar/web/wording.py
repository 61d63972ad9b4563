"""Numbers in the words that the pages use."""

from samecar.gallery.records import MATCH_PROBABILITY

_POSSIBLE = 0.1


def likelihood(probability: float) -> str:
    """Say "likely", which is what the API calls a match, "possible" or "unlikely"."""
    if probability >= MATCH_PROBABILITY:
        return "likely"
    return "possible" if probability >= _POSSIBLE else "unlikely"


def percent(probability: float) -> str:
    """Round down, so that the figure agrees with `likelihood`, and never claim certainty."""
    return f"{min(99, int(100 * probability))}%" if probability >= 0.01 else "<1%"


def duration(length: float) -> str:
    """Say a number of seconds in its two largest units."""
    minutes, seconds = divmod(round(abs(length)), 60)
    hours, minutes = divmod(minutes, 60)
    days, hours = divmod(hours, 24)
    parts = [(days, "d"), (hours, "h"), (minutes, "min"), (seconds, "s")]
    first = next((index for index, (count, _) in enumerate(parts) if count), 3)
    return " ".join(f"{count} {unit}" for count, unit in parts[first : first + 2] if count) or "0 s"
