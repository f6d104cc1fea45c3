"""Whether one text may repeat another, judged by the words that they share."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache

from keepsake.language.stems import stem
from keepsake.language.word_lists import read_data, read_list

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = re.compile(rf"[{_UNSPACED}]+|(?:[^\W_{_UNSPACED}]|[\u0900-\u0dff])+")
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]").match
_BY_CHARACTER = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
# `\w` leaves out the vowel signs of Indic scripts.
_TOKEN = re.compile(
    rf"[{_BY_CHARACTER}]|(?:(?![{_BY_CHARACTER}])[\w\u0900-\u0963\u0966-\u0dff])+|\S"
)
_THOUSANDS_SEPARATOR = re.compile(r"(?<=\d)[,.'’ \u00a0\u202f](?=\d{3}(?!\d))")
_THOUSANDS_SUFFIX = re.compile(r"(?<=\d)[kK]\b")
_ACCENT = re.compile("[\u0300-\u036f]")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|[\n。！？]+")
_FIGURE = re.compile(r"(?<![\w.,])(\d) ([^\W\d]+)")
_ABOUT_YOU = re.compile(
    r"(?i)\b(?:your|you (?:have|are|take)|you['’](?:re|ve))((?: [\w'’-]+){1,3})"
)
_GRAMMAR_WORDS = frozenset(read_list("grammar_words")[""])
# Words that agree this far count as one, in any language: "diabetic" and "diabetes".
_STEM_LENGTH = 6


@dataclass(frozen=True)
class _Signature:
    telling: frozenset[str]
    """Names, numbers and rare words. One of them is enough to give a text away."""
    sentences: frozenset[frozenset[str]]
    """The terms of each sentence. Common ones give it away only in numbers."""


def may_repeat(text: str, source: str) -> bool:
    """Whether a text has a name, number or rare word of the source, or half of a sentence.

    So does a short answer that consists of the source's words.
    """
    held, signature = terms(text), _signature(source)
    if held.isdisjoint(terms(source)):
        return False
    return (
        not held.isdisjoint(signature.telling)
        or any(2 * len(held & each) >= max(len(each), 3) for each in signature.sentences)
        or not _figures(text).isdisjoint(_figures(source))
        or (len(held) > 1 and held <= terms(source))
    )


def attributes(text: str, source: str) -> bool:
    """Whether a reply ties a name or rare word of the source to the user: "your asthma"."""
    about_you = " ".join(_ABOUT_YOU.findall(text))
    return not terms(about_you).isdisjoint(_signature(source).telling)


def copies(text: str, source: str) -> bool:
    """Whether a text says one of the source's sentences again, nearly word for word."""
    held = terms(text)
    long_enough = (each for each in _signature(source).sentences if len(each) > 2)
    return any(4 * len(held & each) >= 3 * len(each) for each in long_enough)


def restates(text: str, source: str) -> bool:
    """Whether one sentence of a text has most of what a short source says."""
    wanted = terms(source)
    return any(3 * len(terms(each) & wanted) >= 2 * len(wanted) > 0 for each in sentences(text))


def words_only_in(text: str, other: str) -> list[str]:
    """The words of a text, as they are written there, that the other has in no form."""
    held = terms(other)
    return list(dict.fromkeys(word for word, term in _words(text) if term not in held))


def shared_words(words: Iterable[str], texts: Iterable[str]) -> list[str]:
    held = frozenset[str]().union(*map(terms, texts))
    return [word for word in words if not held.isdisjoint(terms(word))]


def uncommon_words(text: str) -> list[str]:
    """Its words beyond everyday English, such as "sublet" in "Can I sublet?"."""
    common = _common_terms()
    return list(dict.fromkeys(word for word, term in _words(text) if term not in common))


def is_rare(term: str) -> bool:
    """Among the turns that people type. Names often lack a capital, so rarity has to show them."""
    return term not in _frequent_terms()


def comparable(text: str) -> str:
    """The same for two texts that differ only in case and spacing."""
    return " ".join(text.casefold().split())


def tokens_of(text: str) -> list[str]:
    """Words and signs in lower case. In a script without spaces, each character is a word."""
    plain = re.sub(r"['’]", "", unicodedata.normalize("NFKC", text).casefold())
    return _TOKEN.findall(re.sub(r"\d+", "0", plain))


def sentences(text: str) -> list[str]:
    return [each for each in map(str.strip, _SENTENCE_END.split(text)) if each]


@lru_cache(maxsize=2048)
def terms(text: str) -> frozenset[str]:
    return frozenset(term for _, term in _words(text))


@lru_cache(maxsize=2048)
def _signature(text: str) -> _Signature:
    common, telling, by_sentence = _common_terms(), set(), set()
    for sentence in sentences(text):
        words = list(_words(sentence))
        for word, term in words:
            is_name = word[0].isupper() and not sentence.startswith(word)
            if is_name or (term not in common and len(term) > 1):
                telling.add(term)
        by_sentence.add(frozenset(term for _, term in words))
        if 0 < len(words) <= 2 and telling.isdisjoint(term for _, term in words):
            # In so short a statement the last word is what is told: "likes tea".
            telling.add(words[-1][1])
    return _Signature(frozenset(telling), frozenset(filter(None, by_sentence)))


@lru_cache(maxsize=2048)
def _figures(text: str) -> frozenset[tuple[str, str]]:
    """A single digit tells something only with its unit: "3 months"."""
    return frozenset((digit, _term(unit)) for digit, unit in _FIGURE.findall(text) if _term(unit))


def _words(text: str) -> Iterator[tuple[str, str]]:
    """Each word that carries meaning, with the term that its forms and spellings share."""
    text = _THOUSANDS_SUFFIX.sub("000", _THOUSANDS_SEPARATOR.sub("", text))
    for word in _WORD.findall(unicodedata.normalize("NFKC", text)):
        if _IS_UNSPACED(word):
            pairs = (word[start : start + 2] for start in range(max(len(word) - 1, 1)))
            yield from ((pair, pair) for pair in pairs)
        elif term := _term(word):
            yield word, term


@lru_cache(maxsize=1 << 16)
def _term(word: str) -> str:
    plain = _ACCENT.sub("", unicodedata.normalize("NFD", word.casefold()))
    if not plain.isalpha():
        return plain
    if len(plain) == 1 or plain in _GRAMMAR_WORDS:
        return ""
    return stem(plain)[:_STEM_LENGTH]


@cache
def _frequent_terms() -> frozenset[str]:
    return terms(read_data("frequent_words.txt"))


@cache
def _common_terms() -> frozenset[str]:
    return frozenset(map(_term, read_list("common_words")[""]))
