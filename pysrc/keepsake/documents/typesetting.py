"""Turns text as it was set on a page back into words as they were written."""

import re
import unicodedata

# PDFium puts this in place of a hyphen and the line end after it.
_BREAK = "\ufffe"
_UNMARKED_BREAK = re.compile(r"[-\u2010\xad]\n(?<=[^\W\d_]..)(?=[^\W\d_])|\x02", re.DOTALL)
_NOT_A_LETTER = re.compile(r"\W")
_COMPOUND = re.compile(r"\b(?=(\w++-\w++))")
_LONGEST_WORD = 40
_PRESENTATION_FORMS = re.compile("[\u2f00-\u2fd5\ufb00-\ufdff\ufe70-\ufefc]+")
# A vowel sign is drawn before its letter, with a gap that reads as a space.
_STRAY_ARABIC_VOWEL = re.compile(" ([\u064b-\u0652]+)([\u0621-\u064a])")
# Where the direction changes, the space is put on the wrong side of the Latin word.
_LATIN_MEETS_RIGHT_TO_LEFT = re.compile("([\u05d0-\u05ea\u0621-\u064a])(?<=[A-Za-z].)")


def undo_typesetting(page: str) -> str:
    page = _rejoin_words(_UNMARKED_BREAK.sub(_BREAK, page))
    page = _PRESENTATION_FORMS.sub(lambda forms: unicodedata.normalize("NFKC", forms[0]), page)
    page = _STRAY_ARABIC_VOWEL.sub(r"\2\1", page)
    return _LATIN_MEETS_RIGHT_TO_LEFT.sub(r" \1", page)


def _rejoin_words(page: str) -> str:
    first, *rest = page.split(_BREAK)
    if not rest:
        return page
    compounds = set(_COMPOUND.findall(page.lower()))
    pieces = [first]
    for piece in rest:
        pieces += ["-" if _is_compound(pieces[-1], piece, compounds) else "", piece]
    return "".join(pieces)


def _is_compound(before: str, after: str, compounds: set[str]) -> bool:
    """Whether the hyphen between two lines was the author's, as in "non-English"."""
    left = _NOT_A_LETTER.split(before[-_LONGEST_WORD:])[-1]
    right = _NOT_A_LETTER.split(after[:_LONGEST_WORD])[0]
    return (
        f"{left}-{right}".lower() in compounds
        or left[-1:].isdigit()
        or right[:1].isdigit()
        or (left[-1:].islower() and right[:1].isupper())
    )
