"""A sentence reduced to its words, with its negation set apart."""

import re
import unicodedata
from dataclasses import dataclass

from keepsake.memory.english import NUMBER_WORDS, phrase, spelled_out, uninflected, word_set

# Signs are kept: "C++" is not "C", and "-5" is not "5".
_TOKEN = re.compile(r"'s\b|(?:(?<!\w)-(?=\d))?\w+(?:[.:/@]\w+)*|[^\w\s.,!;:'\"“”‘()。-]")
_SUBORDINATE = phrase(r"\b(?:that|which|who|because|when|if|unless|but|and|so|while|since)\b|,")
_NEGATION = phrase(r"\b(?:(?:does|do) not|no longer|not(?! only| just)|never|no(?= [a-z]))\b ?")
_FIRST_PERSON = phrase(r"\b(?:I|my|we|our|me)\b")
_SILENT = word_set("a an the anymore")
_SPELLINGS = {"favorite": "favourite", "color": "colour", "timezone": "time zone"} | {
    word: str(number) for number, word in enumerate(NUMBER_WORDS)
}


@dataclass(frozen=True)
class Wording:
    affirmed: str
    """The sentence without the negation of its main clause."""
    negated: bool
    first_person: bool


def wording_of(text: str) -> Wording:
    text = " ".join(unicodedata.normalize("NFKC", text).split())
    text = spelled_out(text).replace("’", "'").replace("cannot", "can not").rstrip(".! ")
    text = re.sub(r"(?i)\bcan not (?:stand|bear)\b", "hates", text)
    subordinate = _SUBORDINATE.search(text)
    negation = _NEGATION.search(text, 0, subordinate.start() if subordinate else len(text))
    if negation:
        text = text[: negation.start()] + text[negation.end() :]
    return Wording(text, bool(negation), bool(_FIRST_PERSON.search(text)))


def words_of(text: str) -> tuple[str, ...]:
    """Without case, articles, plurals or punctuation."""
    words: list[str] = []
    for token in _TOKEN.findall(text):
        word = token.casefold()
        # A capital "A" after the first word is a name, as in "plan A".
        if word not in _SILENT or (token == "A" and words):
            word = uninflected(word)
            words += _SPELLINGS.get(word, word).split()
    return tuple(words)
