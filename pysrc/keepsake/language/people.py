"""The people and things that a text names, and what it calls them."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import chain

from keepsake.language.overlap import uncommon_words
from keepsake.language.periods import MONTHS, WEEKDAYS
from keepsake.language.word_lists import read_list

_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_UNSPACED_FROM = "\u3040"
_NAME = r"[A-ZÀ-ÖØ-ÞĀ-ŽА-ЯЁ][^\W\d_A-Z]+(?:-[^\W\d_]+)?"
_CALLED = (
    r"(?:['’]s name is| is called| is named| called| named| is| are| heißt| se llama| s'appelle"
    r"| se chama| si chiama| зовут|,? de\w* \w+,?| d[oa] \w+,?|,)?"
)
_NAMES_AFTER = re.compile(rf"{_CALLED}(?: heißt| se llama)? ({_NAME}(?:(?:,| and|, and) {_NAME})*)")
_NAME_BEFORE = re.compile(rf"({_NAME})(?: is|,) (?:the user['’]s|my|our) (?:[\w-]+ )?$")
_NAME_AFTER_UNSPACED = re.compile(r"(?:名字)?叫(\w{2,3}?)(?=\W|$)")
_MARRIED_TO = re.compile(rf"\b(?:married to|engaged to|dating|lives with) ({_NAME})")
_SUBJECT = re.compile(rf"(?:About )?({_NAME})(?:['’]s)?[ :]")
_NO_NAMES = frozenset({*MONTHS, *WEEKDAYS, "Nutzer", "Nutzers", "Nutzerin", "Asked", "About"})


@dataclass(frozen=True)
class People:
    """Those whom one text speaks of."""

    text: str

    @property
    def relations(self) -> list[str]:
        """Its words for relatives, friends and pets, in lower case."""
        return list(dict.fromkeys(found[0].casefold() for found in _relation_words(self.text)))

    @property
    def share_a_household(self) -> bool:
        """Whether it speaks of a partner, a child, a flatmate or a pet."""
        return _tells_of_a_household(self.text)

    @property
    def by_name(self) -> dict[str, str]:
        """The names that it gives as a person's or a pet's, each with its relation if told."""
        text, people = self.text, dict.fromkeys(_MARRIED_TO.findall(self.text), "")
        for relation in _relation_words(text):
            found = (
                _NAME_AFTER_UNSPACED.match(text, relation.end())
                or _NAMES_AFTER.match(text, relation.end())
                or _NAME_BEFORE.search(text, max(relation.start() - 80, 0), relation.start())
            )
            names = re.split(", and |, | and ", found[1]) if found else ()
            people |= dict.fromkeys(names, relation[0].casefold())
        return {name: relation for name, relation in people.items() if _may_be_name(name)}

    @property
    def subject(self) -> str | None:
        """The word that opens it, if that may be a name: "Tom" in "Tom keeps bees"."""
        found = _SUBJECT.match(self.text)
        return found[1] if found and _may_be_name(found[1]) and uncommon_words(found[1]) else None

    @property
    def names(self) -> list[str]:
        """Its capitalised words that may name a person, a place or a thing."""
        inner = re.findall(rf"(?<=[^.!?\s] ){_NAME}", self.text)
        names = [*self.by_name, *filter(None, [self.subject]), *inner]
        return list(dict.fromkeys(filter(_may_be_name, names)))

    def include(self, name: str) -> bool:
        """In any case, since quoted words are often typed without capitals."""
        if name >= _UNSPACED_FROM:
            return name in self.text
        # "Will" and "Rose" are names only with their capital.
        flags = re.IGNORECASE if uncommon_words(name) else re.NOFLAG
        return bool(re.search(rf"(?<![^\W\d_]){re.escape(name)}s?(?![^\W\d_])", self.text, flags))


def synonyms_of(relation: str) -> tuple[str, ...]:
    return _relations()[relation]


@lru_cache(maxsize=1024)
def _tells_of_a_household(text: str) -> bool:
    relations = People(text).relations
    return relations[0] in _household() if relations else bool(_MARRIED_TO.search(text))


def _may_be_name(word: str) -> bool:
    return word not in _NO_NAMES and word.casefold() not in _relations()


def _relation_words(text: str) -> list[re.Match[str]]:
    spaced = [found for found in _WORD.finditer(text) if found[0].casefold() in _relations()]
    return spaced if text.isascii() else [*spaced, *_unspaced_relations().finditer(text)]


@cache
def _unspaced_relations() -> re.Pattern[str]:
    words = (word for word in _relations() if word >= _UNSPACED_FROM)
    return re.compile("|".join(sorted(words, key=len, reverse=True)))


@cache
def _household() -> frozenset[str]:
    return frozenset(",".join(read_list("relations")["household"]).split(","))


@cache
def _relations() -> dict[str, tuple[str, ...]]:
    lines = (tuple(each.split(",")) for each in chain(*read_list("relations").values()))
    return {word: words for words in lines for word in words}
