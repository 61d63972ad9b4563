"""One spelling for the names that users give to cameras, tracks and vehicles."""

import re
import unicodedata

# Control characters other than white space, and Unicode's Default_Ignorable_Code_Point.
_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f"
    "\u200b-\u200f\u202a-\u202e\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufff8"
    "\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff]"
)


def clean_name(name: str) -> str:
    """Make names that look the same equal. Case, accents and leading zeros still count.

    Invisible characters go, any run of white space becomes one space, and accents are composed.
    """
    if not (name.isascii() and name.isprintable()):
        name = unicodedata.normalize("NFC", _INVISIBLE.sub("", name))
        name = name.replace("\u2010", "-").replace("\u2011", "-")  # Word processors' hyphens.
    return " ".join(name.split())
