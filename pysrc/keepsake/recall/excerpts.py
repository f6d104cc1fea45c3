"""The part of a long text that matters to a query."""

import re
from collections.abc import Mapping
from itertools import pairwise

from keepsake.index.terms import cues_of, terms_of
from keepsake.index.view import IndexView
from keepsake.index.words import Words
from keepsake.language import WordClass

_SENTENCE_END = re.compile(r"(?<=[.!?؟।])\s+|(?<=[。！？；])|\n\s*")
_WORD = re.compile(r"\w+")
_FEWEST_WORDS = 30
"""Fewer seldom hold a whole statement."""
_WORTH_CUTTING = 1.2
"""A text that is hardly longer than its room goes whole."""
_CHARACTERS_READ = 100_000
_LONGEST_WORD = 20
_TELLS_OF_SELF = 0.4

Span = tuple[int, int]


def word_weights(view: IndexView, query: str) -> dict[int, float]:
    """By term. The rarest in the view weighs 1."""
    words = Words(view, query)
    found = words.shares * (words.frequencies > 0)
    return dict(zip(words.terms, (found / (found.max(initial=0) or 1)).tolist(), strict=True))


def excerpt(text: str, weights: Mapping[int, float], size: int) -> Span | None:
    """About `size` bytes of UTF-8, from the sentences with most of the query. None is all of it."""
    length = size * len(text) // max(len(text.encode(errors="replace")), 1)
    if len(text) <= length * _WORTH_CUTTING:
        return None
    pieces = _pieces(text[:_CHARACTERS_READ], length)
    held = [weights.keys() & terms_of(text[start:end]).keys() for start, end in pieces]

    def worth(first: int) -> float:
        start, end = pieces[first]
        last = first + 1
        while last < len(pieces) and pieces[last][1] - start <= length:
            last += 1
        own, within = (
            sum(weights[t] for t in set().union(*held[first:n])) for n in (first + 1, last)
        )
        cues = cues_of(text[start:end])
        tells = WordClass.SELF in cues and WordClass.QUESTION not in cues
        return within + own / 2 + _TELLS_OF_SELF * tells

    firsts = [at for at, terms in enumerate(held) if terms] or [0]
    start = min(pieces[max(firsts, key=worth)][0], len(text) - length)
    start, end = _at_a_space(text, start, -1), _at_a_space(text, start + length, 1)
    return _with_enough_words(text, start, end, length // 2)


def _with_enough_words(text: str, start: int, end: int, slack: int) -> Span:
    """Grows a span of long words or of code by up to `slack` characters on each side."""
    missing = _FEWEST_WORDS - len(_WORD.findall(text, start, end))
    if missing <= 0 or " " not in text[start:end]:
        return start, end
    after = list(_WORD.finditer(text, end, end + slack))[:missing]
    before = list(_WORD.finditer(text, max(start - slack, 0), start))[::-1][: missing - len(after)]
    start, end = before[-1].start() if before else start, after[-1].end() if after else end
    return _at_a_space(text, start, -1), _at_a_space(text, end, 1)


def excerpted(text: str, span: Span) -> str:
    start, end = span
    return f"{'…' * (start > 0)}{text[start:end].strip()}{'…' * (end < len(text))}"


def _pieces(text: str, longest: int) -> list[Span]:
    """Sentences, with any that is too long in parts."""
    ends = sorted({0, len(text), *(found.end() for found in _SENTENCE_END.finditer(text))})
    cuts = []
    for start, end in pairwise(ends):
        step = end - start if end - start <= longest else max(longest // 3, 1)
        cuts += [start, *(_at_a_space(text, at, -1) for at in range(start + step, end, step))]
    return list(pairwise(sorted({*cuts, len(text)})))


def _at_a_space(text: str, position: int, step: int) -> int:
    """The nearest edge of a word in that direction, so that no word or number is cut."""
    for at in range(position, position + step * _LONGEST_WORD, step):
        if not 0 < at < len(text) or text[at - 1].isspace() or text[at].isspace():
            return at
        if text[at - 1] in "。！？；，":
            return at
    return position
