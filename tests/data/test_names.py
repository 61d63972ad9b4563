import sys
import unicodedata

from samecar.data.names import clean_name


def test_no_invisible_formatting_character_makes_a_second_name():
    characters = map(chr, range(sys.maxunicode + 1))
    words = ("ZERO WIDTH", "LEFT-TO-RIGHT", "RIGHT-TO-LEFT", "VARIATION SELECTOR", "INVISIBLE")
    marks = [c for c in characters if unicodedata.category(c) in ("Cf", "Mn")]
    invisible = [c for c in marks if unicodedata.name(c).startswith(words)]
    assert len(invisible) > 250
    assert {clean_name(f"{c}ga{c}te\u00a0\uff11 {c}") for c in invisible} == {"gate 1"}


def test_what_can_be_seen_stays():
    for name in ["007", "North", "m\u00b2", "\u062f\u0631\u200c\u0647\u0627", "\u4e1c\uff08\u5317"]:
        assert clean_name(name) == name
