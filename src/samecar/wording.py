"""Counts and lengths of time, as messages and pages word them."""


def plural(count: float, noun: str, nouns: str | None = None) -> str:
    """Say "1 crop" or "1,200 crops". Give `nouns` where the plural does not just add an s."""
    number = f"{count:,.0f}"
    return f"{number} {noun if number == '1' else nouns or noun + 's'}"


def rough_duration(seconds: float) -> str:
    """Say a length of time in one unit, such as "40 seconds" or "2.5 hours"."""
    if seconds < 90:
        return plural(max(seconds, 1), "second")
    return plural(seconds / 60, "minute") if seconds < 5400 else f"{seconds / 3600:.1f} hours"
