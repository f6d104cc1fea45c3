"""What the search index needs to know of a language: each word's term and its classes."""

import re
from enum import IntEnum

from keepsake.language.stems import stem
from keepsake.language.word_lists import read_list

_LISTS = read_list("search_words")
FUNCTION_WORDS = frozenset(_LISTS["function"])
REQUEST_WORDS = frozenset(_LISTS["request"])
FILLER_WORDS = frozenset(_LISTS["filler"])


class WordClass(IntEnum):
    """A sort of word whose presence is recorded for each text."""

    SELF = 0
    TIME = 1
    STANCE = 2
    RESTRICTION = 3
    DECISION = 4
    QUESTION = 5
    NUMBER = 6
    POINTER = 7
    PROPOSAL = 8
    OTHER_PERSON = 9


_CLASSES = {
    word: tuple(each for each in WordClass if word in _LISTS.get(each.name.lower(), ()))
    for word_class in WordClass
    for word in _LISTS.get(word_class.name.lower(), ())
}


def read_word(word: str) -> tuple[tuple[WordClass, ...], str | None]:
    """A lower-case word's classes, and its stem unless it carries no topic."""
    classes = _CLASSES.get(word, ())
    if word in FUNCTION_WORDS:
        return classes, None
    if "'" not in word:
        return classes, stem(word)
    before, _, after = word.partition("'")
    # English puts the clitic last ("Ana's"); French and Italian put it first ("l'été").
    more, term = read_word(after if len(after) > 2 else before)
    return classes + more, term


def possessions(text: str) -> list[str]:
    """What a text calls "my" or "our"."""
    return re.findall(r"\b(?:my|our) (\w+)", text, re.IGNORECASE)


def without_idioms(query: str) -> str:
    """The words of "for a living" would find where people live."""
    return re.sub(r"(?i)\b(?:(?<=for )a|(?:earn|make) (?:a|my)) living\b(?! \w)", "work", query)
