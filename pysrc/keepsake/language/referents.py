"""Whom "he" or "she" can mean, among the people that a text mentions."""

import re
from collections.abc import Sequence

from keepsake.language.overlap import is_rare, terms
from keepsake.language.people import People, synonyms_of
from keepsake.language.word_lists import listed, phrase

# Each costs an embedding.
_MOST_WORDS_TRIED = 8
# "My mentor at work is Asha" names the mentor.
_WORDS_BETWEEN = 3

_OWNER = phrase(r"(?:\b(?:(?P<english>my|our)|<owner>) (?:<before_relative> )?|我的?)$")
# No list has all that people call their relatives: "my nonno", "mi viejo".
_UNLISTED = phrase(r"^(?:my|our|<owner>) \w+")
_WORD = re.compile(r"(?<![\w/.])[A-Za-zÀ-ӿ]{3,}(?![\w/]*[/_\d])")


class Referents:
    def __init__(self, text: str, pronoun: str) -> None:
        self._text = text
        is_she, is_he = (pronoun.casefold() in listed(each) for each in ("feminine", "masculine"))
        self.other_sex = "male" if is_she else "female" if is_he else ""
        words = [word for word in _WORD.finditer(text) if not People(word[0]).relations]
        # Whoever gives one name its capital gives it to all.
        has_capitals = bool(phrase(r"\w,? <name>").search(text))
        rare = (word for word in words if any(map(is_rare, terms(word[0]))) or _is_capital(word))
        possible = [word for word in rare if word[0].istitle() or not has_capitals]
        self.possible_names = possible[:_MOST_WORDS_TRIED]

    def likeliest(self, are_names: Sequence[bool]) -> dict[str, str]:
        """At most two: how a memory calls each, and the user's words in that."""
        text, names = self._text, self._names(are_names)
        relatives = [(each, *_described(each, names)) for each in self._relatives()]
        unfit = listed(self.other_sex) if self.other_sex else ()
        fitting = [each for each in relatives if synonyms_of(each[0][0].casefold())[0] not in unfit]
        # "My cousin sis Asha" and "my daughter, the baby's mum" are one person each.
        owned = [each for each in fitting if _OWNER.search(text, 0, each[0].start())]
        people = [(who, words) for _, who, words in owned[:1] or fitting[:1]]
        named = " ".join(words for *_, words in relatives)
        if not owned:
            people += [(f"“{each[0]}”", each[0]) for each in names if each[0] not in named]
        if not people and (kin := _UNLISTED.search(text)):
            people = [(f"“{kin[0]}”", kin[0])]
        return dict(people[:2])

    def _names(self, are_names: Sequence[bool]) -> list[re.Match[str]]:
        judged = zip(self.possible_names, are_names, strict=True)
        spaced = [word for word, is_name in judged if is_name or _follows_relation(word)]
        unspaced = phrase("<unspaced_name>").finditer(self._text)
        return [*spaced, *(each for each in unspaced if not People(each[0]).relations)]

    def _relatives(self) -> list[re.Match[str]]:
        """The latest first."""
        words = map(re.escape, reversed(People(self._text).relations))
        found = (re.search(rf"(?i)(?<![a-z]){word}(?![a-z'’])", self._text) for word in words)
        return list(filter(None, found))


def _is_capital(word: re.Match[str]) -> bool:
    return word.start() > 0 and word[0].istitle()


def _follows_relation(word: re.Match[str]) -> bool:
    before = word.string[: word.start()].split()[-1:]
    return word[0].istitle() and bool(People("".join(before)).relations)


def _described(relation: re.Match[str], names: Sequence[re.Match[str]]) -> tuple[str, str]:
    """How a memory calls a relative, and the user's words in that."""
    text = relation.string
    beside = (
        name[0]
        for name in names
        if len(text[min(name.end(), relation.end()) : max(name.start(), relation.start())].split())
        <= _WORDS_BETWEEN
    )
    owner = _OWNER.search(text, 0, relation.start())
    words = f"{owner[0] if owner else ''}{relation[0]} {next(beside, '')}".strip()
    if owner and owner["english"]:
        return f"the user's {words.partition(' ')[2]}", words
    return f"“{words}”", words
