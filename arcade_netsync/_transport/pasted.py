"""What a chat program, a keyboard or a sentence does to an address or a code."""

import re
import unicodedata

from .._errors import UsageError

# Characters. A host name has at most 253.
LONGEST_PASTE = 1000

# Unicode's opening and closing quotes and brackets, spaces and line ends.
_WRAPPING_CATEGORIES = {"Pi", "Pf", "Ps", "Pe", "Zs", "Zl", "Zp", "Cc"}
# Those that Unicode files elsewhere. NFKC turns an accent into a space and a combining mark.
_WRAPPING = "\"'`<>\N{PRIME}\N{COMBINING ACUTE ACCENT}\N{MODIFIER LETTER APOSTROPHE}"
_SENTENCE_ENDS = ".,;!?\N{IDEOGRAPHIC COMMA}"
# Markdown's bold, italic, struck and hidden text. These count only in pairs.
_EMPHASIS = "*_~|"
_LOOKALIKES = str.maketrans({"\N{IDEOGRAPHIC FULL STOP}": ".", "\N{MINUS SIGN}": "-"})
# Square brackets around the whole, unlike those of "[::1]:7777".
_IN_BRACKETS = re.compile(r"\[([^][]|\[[^][]*\])*\]")


def unwrapped(text: str) -> str:
    """The text in plain characters, without the quotes, brackets or punctuation around it."""
    if len(text) > LONGEST_PASTE:
        raise UsageError(f"{len(text):,} characters are too many for an address, a code or a key.")
    text = "".join(map(_plain, unicodedata.normalize("NFKC", text).translate(_LOOKALIKES)))
    while text:
        first, last = text[0], text[-1]
        if _wraps(first):
            text = text[1:]
        elif _wraps(last) or last in _SENTENCE_ENDS:
            text = text[:-1]
        elif _is_emphasised(text) or _IN_BRACKETS.fullmatch(text):
            text = text[1:-1]
        else:
            break
    return text


def _plain(letter: str) -> str:
    """Invisible marks go, and every dash is a hyphen."""
    return {"Cf": "", "Pd": "-"}.get(unicodedata.category(letter), letter)


def _is_emphasised(text: str) -> bool:
    """As a whole. In "*CODE*@*relay*" each half is."""
    mark = text[0]
    return mark in _EMPHASIS and text.endswith(mark) and f"{mark}@" not in text


def _wraps(letter: str) -> bool:
    if letter in "[]":
        return False
    return letter in _WRAPPING or unicodedata.category(letter) in _WRAPPING_CATEGORIES
