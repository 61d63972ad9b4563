"""One spelling for the names that users give to cameras, tracks and vehicles."""

import re
import unicodedata
from functools import lru_cache
from string import ascii_letters, digits

# Control characters other than white space, and Unicode's Default_Ignorable_Code_Point but joiners.
_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f"
    "\u200b\u200e\u200f\u202a-\u202e\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufff8"
    "\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff]"
)
# A joiner does show inside a Persian or Indic word, and between two emoji.
_JOINS = "[\u0600-\u0dff\u2600-\u27bf\U0001f000-\U0001faff]"
_STRAY_JOINER = re.compile(f"(?<!{_JOINS})[\u200c\u200d]|[\u200c\u200d](?!{_JOINS})")
# Word processors' hyphens, and the full-width letters and digits of East Asian keyboards.
_LOOK_ALIKES = {0x2010: "-", 0x2011: "-"} | {ord(c) + 0xFEE0: c for c in ascii_letters + digits}


def clean_name(name: str) -> str:
    """Make names that look the same equal. Case, accents and leading zeros still count.

    Invisible characters go, any run of white space becomes one space, and accents are composed.
    """
    if not (name.isascii() and name.isprintable()):
        visible = _STRAY_JOINER.sub("", _INVISIBLE.sub("", name))
        name = unicodedata.normalize("NFC", visible.translate(_LOOK_ALIKES))
    return " ".join(name.split())


@lru_cache(maxsize=1024)
def plain(name: str) -> str:
    """Drop the case, spaces and punctuation of a heading or class: `Camera ID` is `cameraid`."""
    return re.sub(r"[\W_]", "", name.lower())


def natural_order(name: object) -> str:
    """A key that sorts cam2 before cam10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(name))
