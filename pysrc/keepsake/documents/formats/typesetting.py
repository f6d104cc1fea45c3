"""Turns text as it was set on a page back into words as they were written."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace

from keepsake.documents.blocks import Block, Piece, Scan

# PDFium puts this in place of a hyphen and the line end after it.
_BREAK = "\ufffe"
_UNMARKED_BREAK = re.compile(r"[-\u2010\xad]\n(?<=[^\W\d_]..)(?=[^\W\d_])|\x02", re.DOTALL)
# A page number may stand below the last line.
_BREAK_BEFORE_PAGE_NUMBER = re.compile(_BREAK + r"(?=\d{1,5}\Z)")
_BREAK_AT_PAGE_END = re.compile(r"-(?<=[^\W\d_]-)(?P<number>\n\d{1,5})?\Z")
_FIRST_WORD = re.compile(r"(\w\S*)\s*")
_NOT_A_LETTER = re.compile(r"\W")
_COMPOUND = re.compile(r"\b(?=(\w++-\w++))")
_LONGEST_WORD = 40
_PRESENTATION_FORMS = re.compile("[\u2f00-\u2fd5\ufb00-\ufdff\ufe70-\ufefc]+")
# A vowel sign is drawn before its letter, with a gap that reads as a space.
_STRAY_ARABIC_VOWEL = re.compile(" ([\u064b-\u0652]+)([\u0621-\u064a])")
# Where the direction changes, the space is put on the wrong side of the Latin word.
_LATIN_MEETS_RIGHT_TO_LEFT = re.compile("([\u05d0-\u05ea\u0621-\u064a])(?<=[A-Za-z].)")


def undo_typesetting(page: str) -> str:
    page = _BREAK_BEFORE_PAGE_NUMBER.sub("-\n", page)
    page = _rejoin_words(_UNMARKED_BREAK.sub(_BREAK, page))
    page = _PRESENTATION_FORMS.sub(lambda forms: unicodedata.normalize("NFKC", forms[0]), page)
    page = _STRAY_ARABIC_VOWEL.sub(r"\2\1", page)
    return _LATIN_MEETS_RIGHT_TO_LEFT.sub(r" \1", page)


def rejoin_across_pages(pages: Iterator[Piece]) -> Iterator[Piece]:
    """A word that is broken at a page's end goes to the page on which it starts."""
    held: Block | None = None
    for page in pages:
        if not isinstance(page, Block):
            if held and isinstance(page, Scan):
                yield held
                held = None
            yield page
            continue
        if held:
            hyphen, rest = _BREAK_AT_PAGE_END.search(held.text), _FIRST_WORD.match(page.text)
            if hyphen and rest and rest[1].islower():
                whole = held.text[: hyphen.start()] + rest[1] + (hyphen["number"] or "")
                held, page = replace(held, text=whole), replace(page, text=page.text[rest.end() :])
            yield held
        held = page
    if held:
        yield held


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
