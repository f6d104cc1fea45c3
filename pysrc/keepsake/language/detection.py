"""Tells text in another language from English that has names, code or foreign words in it."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

ENGLISH = "en"
BORROWED = "borrowed"

_CHARACTERS_READ = 1000
_FULL_WEIGHT = 3
_CERTAIN_WEIGHT = 7
"""More than two words have, unless one is a grammar word."""
_LEAST_KNOWN_SHARE = 0.25
"""Of a text's words. In a list of names or of abbreviations, a few match any language."""
_UNSPACED_LETTER_WEIGHT = 1.5
_CHINESE_GRAMMAR = frozenset("我你他她的是了吗嗎在不")

_CODE = re.compile(
    r"```.*?(?:```|$)|`[^`\n]*`|(?<![!-~])[!-~]*?(?:[_=@\\{}<>]|\w[./(]\w|[a-z][A-Z])[!-~]*",
    re.DOTALL | re.ASCII,
)
_CODE_LINE = re.compile(r"^.*[;{}] *$", re.MULTILINE)
_QUOTED = re.compile(r'"[^"\n]*"|“[^“”\n]*”|(?<!\w)[\'‘][^\'‘’\n]*[\'’](?!\w)')
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_UNSPACED_LETTER = re.compile(f"[{_UNSPACED}]")
_INDIC = "\u0900-\u0963\u0970-\u0dff"
_TOKEN = re.compile(
    rf"(?P<unspaced>[{_UNSPACED}]+)|(?P<word>(?:[^\W{_UNSPACED}]|[{_INDIC}'])+)|[.!?\n]"
)
_ACCENTS = re.compile("[\u0300-\u036f\u064b-\u0652]")
_PLAIN_LETTERS = str.maketrans({"ı": "i", "ł": "l", "đ": "d", "ø": "o", "æ": "ae", "œ": "oe"})
_OTHER_ALPHABET = re.compile("[\u0370-\u03ff]{2}|[\u0400-\u1dff]")
"""A Greek letter alone is mathematics."""


@dataclass(slots=True)
class _Word:
    written: str
    weights: Mapping[str, int]

    @property
    def english(self) -> int:
        return -self.weights.get(ENGLISH, 0)

    def weight_in(self, language: str) -> int:
        """An accent sets a word apart from the English one that is spelled like it."""
        return self.weights[language] or (0 if self.written.isascii() else 2)


@dataclass(frozen=True)
class _Evidence:
    foreign: float
    english: float
    known_share: float


def needs_multilingual(text: str) -> bool:
    """Whether a text is so surely in another language that it is worth a download."""
    lead_in, colon, _ = text[:_CHARACTERS_READ].partition(":")
    if colon and any(ENGLISH in _listed(word) for word in _words(lead_in)):
        # As in "Translate: …", what follows is quoted.
        text = text if fits_multilingual(lead_in) else lead_in
    return any(
        each.foreign - each.english >= _CERTAIN_WEIGHT and each.known_share >= _LEAST_KNOWN_SHARE
        for each in _evidence(text)
    )


def fits_multilingual(text: str) -> bool:
    """Whether a text is likelier in another language, for a vault that has both models."""
    return any(each.foreign > each.english + 1 for each in _evidence(text))


def fold(word: str) -> str:
    """In lower case and without accents, as many people type."""
    if word.isascii():
        return word.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFD", word.casefold()))
    return unicodedata.normalize("NFC", bare).translate(_PLAIN_LETTERS)


def _evidence(text: str) -> Iterator[_Evidence]:
    """For other scripts together, and for each language that lists one of the words."""
    words = [_Word(written, _listed(written)) for written in dict.fromkeys(_words(text))]
    words = [word for word in words if BORROWED not in word.weights]
    in_other_script = [_script_weight(word.written) for word in words]
    if any(in_other_script):
        yield _Evidence(sum(in_other_script), sum(word.english for word in words), 1)
    unknown = sum(
        1 if word.written.isascii() else 2
        for word, script_weight in zip(words, in_other_script, strict=True)
        if not word.weights and not script_weight and len(word.written) > 3
    )
    english = sum(word.english for word in words)
    by_language: dict[str, list[_Word]] = defaultdict(list)
    for word in words:
        for language in word.weights.keys() - {ENGLISH}:
            by_language[language].append(word)
    for language, listed in by_language.items():
        weights = [word.weight_in(language) for word in listed]
        foreign: float = sum(weights)
        if sum(len(word.written) > 1 for word in listed) > 1:
            # A word in no list may be a name or a typing error, so it only adds to other evidence.
            foreign += min(unknown, sum(weight for weight in weights if weight > 1) / 2)
        shared = sum(word.english for word in listed)
        yield _Evidence(foreign, english - shared, sum(map(bool, weights)) / len(words))


def _listed(written: str) -> Mapping[str, int]:
    """An elided article, as in "l'eau", is passed over."""
    word = fold(written)
    return _weights().get(word) or _weights().get(word.rpartition("'")[2], {})


def _script_weight(word: str) -> float:
    if _UNSPACED_LETTER.match(word):
        letters = len(set(word)) + len(_CHINESE_GRAMMAR.intersection(word))
        return _UNSPACED_LETTER_WEIGHT * letters
    return min(len(word), _FULL_WEIGHT) if _OTHER_ALPHABET.match(word) else 0


def _words(text: str) -> Iterator[str]:
    """The writer's own words. In a script without spaces, a run of letters is one."""
    prose = unicodedata.normalize("NFC", text[:_CHARACTERS_READ]).replace("’", "'")
    prose = _CODE.sub(" ", _CODE_LINE.sub("", prose))
    unquoted = _QUOTED.sub(" ", prose)
    if any(map(str.isalpha, unquoted)):
        prose = unquoted
    starts_sentence = True
    for token in _TOKEN.finditer(prose):
        word = token[0].strip("'")
        is_name = word.istitle() and len(word) > 1 and not starts_sentence
        if token.lastgroup and word and not is_name and not any(map(str.isdigit, word)):
            yield word
        starts_sentence = token.lastgroup is None


@cache
def _weights() -> dict[str, dict[str, int]]:
    """Each word's weight in each language that lists it. English weights are negative."""
    source = files("keepsake.language") / "data" / "word_weights.txt"
    weights: dict[str, dict[str, int]] = {}
    for line in source.read_text(encoding="utf-8").splitlines():
        if not line.startswith("#"):
            language, weight, *words = line.split()
            # Most words are in one list only, and share this dictionary.
            entry = {language: int(weight)}
            for word in words:
                weights[word] = weights[word] | entry if word in weights else entry
    return weights
