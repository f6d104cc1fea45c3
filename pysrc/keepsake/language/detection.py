"""Tells text in another language from English that has names, code or foreign words in it."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache

from keepsake.language.people import People
from keepsake.language.word_lists import listed, phrase, read_data

ENGLISH = "en"
BORROWED = "borrowed"
SPELLING = "spelling"
CONTENT_WEIGHT = 6
"""The most that a word weighs, unless it is a grammar word."""
FIRST_PERSON_WEIGHT = 16

_CHARACTERS_READ = 1000
_LIKELY_WEIGHT = 4
_CERTAIN_WEIGHT = FIRST_PERSON_WEIGHT + 1
_WORDS_WITH_GRAMMAR = 4
_WORDS_WITHOUT_GRAMMAR = 5
"""Titles and dishes are short, and mostly nouns and articles."""
_LEAST_KNOWN_SHARE = 0.25
"""Of a text's words. In a list of names or of abbreviations, a few match any language."""
_LONGEST_TITLE = 6
"""In words. Two letters of a script without spaces count as one."""
_ACCENT_WEIGHT = 4
_UNLISTED_WEIGHT = 3
_LOWEST_SPELLING_WEIGHT = -2
_HIGHEST_SPELLING_WEIGHT = 5
_OTHER_ALPHABET_WEIGHT = 8
_UNSPACED_LETTER_WEIGHT = 4.2
"""One letter is likely, and five are certain."""
_CHINESE_GRAMMAR = frozenset("我你他她的是了吗嗎在不")

_CODE = re.compile(
    r"```.*?(?:```|$)|`[^`\n]*`|(?<![!-~])[!-~]*?(?:[_=@\\{}<>]|\w[./(]\w|[a-z][A-Z])[!-~]*",
    re.DOTALL | re.ASCII,
)
_ASCII_WORD = re.compile("[a-z]+")
_CODE_LINE = re.compile(r"^.*[;{}] *$", re.MULTILINE)
_QUOTED = re.compile(r'"[^"\n]*"|“[^“”\n]*”|(?<!\w)[\'‘][^\'‘’\n]*[\'’](?!\w)')
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_UNSPACED_LETTER = re.compile(f"[{_UNSPACED}]")
_INDIC = "\u0900-\u0963\u0970-\u0dff"
_TOKEN = re.compile(
    rf"(?P<unspaced>[{_UNSPACED}]+)|(?P<word>(?:[^\W{_UNSPACED}]|[{_INDIC}'])+)|[.!?\n]"
)
# The end of a sentence, or the speaker in a script whose words are not listed.
_SIGN_OF_SPEECH = re.compile(
    r"[?？؟¿.。।]$|[我吗怎么私僕]|ます|です|てる|[요다어]$|मैं|मेर|मुझ|(?:^|\s)(?:أ\w+|انا|عندي)\b"
    r"|(?i:\b(?:я|мы|мо[йяеёи]|меня|мне|[а-я]{2,}[ую])\b)"
)
_ACCENTS = re.compile("[\u0300-\u036f\u064b-\u0652]")
_PLAIN_LETTERS = str.maketrans({"ı": "i", "ł": "l", "đ": "d", "ø": "o", "æ": "ae", "œ": "oe"})
_OTHER_ALPHABET = re.compile("[\u0370-\u03ff]{2}|[\u0400-\u1dff]")
"""A Greek letter alone is mathematics."""


@dataclass(slots=True)
class _Evidence:
    """What a text's distinct words weigh. Weights above zero speak against English."""

    words: int = 0
    other_scripts: float = 0
    english: int = 0
    spelling: int = 0
    """Of the words that are not listed as English."""
    unlisted: int = 0
    accented: int = 0
    """How many of the unlisted words have an accent."""
    listed: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))
    """By language, the weights of the words that it lists."""
    replaced: dict[str, int] = field(default_factory=lambda: defaultdict(int))
    """By language, what those words added to `english` and `spelling`."""
    grammar: list[Mapping[str, int]] = field(default_factory=list)
    """The weights of each English grammar word."""

    def weight_in(self, language: str) -> int:
        return self.english + self.spelling - self.replaced[language] + sum(self.listed[language])

    def english_grammar(self, language: str) -> int:
        return sum(each[ENGLISH] for each in self.grammar if language not in each)

    def is_sentence_in(self, language: str) -> bool:
        weights = self.listed[language]
        known = len(weights) + self.accented
        if known < max(2, _LEAST_KNOWN_SHARE * self.words):
            return False
        has_grammar = max(weights) > CONTENT_WEIGHT or self.accented
        least_words = _WORDS_WITH_GRAMMAR if has_grammar else _WORDS_WITHOUT_GRAMMAR
        if self.words < least_words and FIRST_PERSON_WEIGHT not in weights:
            return False
        # An unlisted word may be a name or a typing error, so it only adds to other evidence.
        support = _UNLISTED_WEIGHT * min(self.unlisted, len(weights) - 1)
        # A quoted phrase can outweigh the English around it, so English grammar counts again.
        return (
            self.weight_in(language) + support + self.english_grammar(language) >= _CERTAIN_WEIGHT
        )


def needs_multilingual(text: str) -> bool:
    """Whether a text is so surely in another language that it is worth a download."""
    if text.isascii() and _is_plainly_english(text[:_CHARACTERS_READ].lower()):
        return False
    lead_in, colon, _ = text[:_CHARACTERS_READ].partition(":")
    if colon and any(ENGLISH in _listed(word) for word in own_words(lead_in)):
        # As in "Translate: …", what follows is quoted.
        text = text if fits_multilingual(lead_in) else lead_in
    evidence = _evidence(text)
    is_in_other_script = evidence.other_scripts + evidence.english >= _CERTAIN_WEIGHT
    if not (is_in_other_script or any(map(evidence.is_sentence_in, evidence.listed))):
        return False
    if len(text) < _CHARACTERS_READ and phrase("<asks_about_words>").search(text):
        return False
    return not _may_be_title_or_quotation(text[:_CHARACTERS_READ].strip(), evidence)


def fits_multilingual(text: str) -> bool:
    """Whether a text is likelier in another language, for a vault that has both models."""
    evidence = _evidence(text)
    in_any_language = evidence.english + max(evidence.other_scripts, evidence.spelling)
    return max([in_any_language, *map(evidence.weight_in, evidence.listed)]) > _LIKELY_WEIGHT


def is_surely_english(text: str) -> bool:
    return len(_evidence(text).grammar) > 1 and not fits_multilingual(text)


def language_of(text: str) -> str | None:
    """The code of the language other than English that clearly leads, if one does."""
    evidence = _evidence(text)
    weights = {language: evidence.weight_in(language) for language in list(evidence.listed)}
    best = max([_LIKELY_WEIGHT + 1, *weights.values()])
    leading = [language for language, weight in weights.items() if weight == best]
    return leading[0] if len(leading) == 1 else None


def is_foreign_grammar(word: str) -> bool:
    """Whether it is an article, a pronoun or the like in some other language than English."""
    is_short = len(word) < 3 and word.isalpha() and not _UNSPACED_LETTER.match(word)
    return is_short or max(_listed(word).values(), default=0) > CONTENT_WEIGHT


def fold(word: str) -> str:
    """In lower case and without accents, as many people type."""
    if word.isascii():
        return word.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFD", word.casefold()))
    return unicodedata.normalize("NFC", bare).translate(_PLAIN_LETTERS)


def own_words(text: str) -> Iterator[str]:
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


def trigrams(word: str) -> list[str]:
    padded = f"<{word}>"
    return [padded[at : at + 3] for at in range(len(word))]


def _is_plainly_english(text: str) -> bool:
    """Spares most English the weighing. Without accents, a sentence needs two listed words."""
    words = text.split()
    if 4 * sum(map(listed("only_english").__contains__, words)) > len(words):
        return True
    found = (_weights().get(word, ()) for word in _ASCII_WORD.findall(text))
    languages = [language for each in found for language in each if language != ENGLISH]
    return "'" not in text and len(set(languages)) == len(languages)


def _may_be_title_or_quotation(text: str, evidence: _Evidence) -> bool:
    """Whoever speaks the language soon asks something, speaks of their life or says more."""
    if _QUOTED.fullmatch(re.sub(r"\s[-–—]+ ?[^\n\"”]{3,40}$", "", text)):
        return True
    speaks_of_self = any(FIRST_PERSON_WEIGHT in each for each in evidence.listed.values())
    if speaks_of_self or People(text).relations or _SIGN_OF_SPEECH.search(text):
        return False
    return len(text.split()) + len(_UNSPACED_LETTER.findall(text)) // 2 <= _LONGEST_TITLE


def _evidence(text: str) -> _Evidence:
    evidence = _Evidence()
    for written in dict.fromkeys(own_words(text)):
        weights = _listed(written)
        if BORROWED in weights:
            continue
        evidence.words += 1
        has_accent = not written.isascii()
        if has_accent and (in_script := _script_weight(written)):
            evidence.other_scripts += in_script
            continue
        if has_accent:
            # An accent sets a word apart from the English one that is spelled like it.
            weight = _HIGHEST_SPELLING_WEIGHT
            evidence.spelling += weight + _ACCENT_WEIGHT
        elif ENGLISH in weights:
            weight = weights[ENGLISH]
            evidence.english += weight
            if weight < -CONTENT_WEIGHT:
                evidence.grammar.append(weights)
        else:
            weight = _spelling_weight(written)
            evidence.spelling += weight
        if not weights and len(written) > 3:
            evidence.unlisted += 1
            evidence.accented += has_accent
        for language in weights.keys() - {ENGLISH}:
            evidence.listed[language].append(weights[language])
            evidence.replaced[language] += weight
    return evidence


def _listed(written: str) -> Mapping[str, int]:
    """An elided article, as in "l'eau", is passed over."""
    word = fold(written)
    return _weights().get(word) or _weights().get(word.rpartition("'")[2], {})


def _spelling_weight(word: str) -> int:
    """Trigram weights are stored doubled, for precision."""
    weights = _trigram_weights()
    total = sum(weights.get(trigram, 0) for trigram in trigrams(word.lower())) // 2
    return max(_LOWEST_SPELLING_WEIGHT, min(total, _HIGHEST_SPELLING_WEIGHT))


def _script_weight(word: str) -> float:
    if _UNSPACED_LETTER.match(word):
        letters = len(set(word)) + len(_CHINESE_GRAMMAR.intersection(word))
        return _UNSPACED_LETTER_WEIGHT * letters
    return min(3 * len(word), _OTHER_ALPHABET_WEIGHT) if _OTHER_ALPHABET.match(word) else 0


@cache
def _weights() -> dict[str, dict[str, int]]:
    """Each word's weight in each language that lists it. English weights are negative."""
    weights: dict[str, dict[str, int]] = {}
    for language, weight, words in _rows():
        if language != SPELLING:
            # Most words are in one list only, and share this dictionary.
            entry = {language: weight}
            for word in words.split():
                weights[word] = weights[word] | entry if word in weights else entry
    return weights


@cache
def _trigram_weights() -> dict[str, int]:
    rows = (row for row in _rows() if row[0] == SPELLING)
    return {trigram: weight for _, weight, trigrams in rows for trigram in trigrams.split()}


def _rows() -> Iterator[tuple[str, int, str]]:
    for line in read_data("word_weights.txt").splitlines():
        if not line.startswith("#"):
            name, weight, entries = line.split(maxsplit=2)
            yield name, int(weight), entries
