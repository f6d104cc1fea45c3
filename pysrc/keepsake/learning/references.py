"""Whom "he" and "she" mean, from what the user said before."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from msgspec import structs

from keepsake.language.english import phrase
from keepsake.language.overlap import terms
from keepsake.language.people import relations_in, synonyms_of
from keepsake.learning.features import is_rare
from keepsake.learning.judge import Judge
from keepsake.model.records import Source

# Each costs an embedding.
_MOST_WORDS_TRIED = 8
_NAME_ABOVE = 0.3
_OTHER_SEX_ABOVE = 0.8
# "My mentor at work is Asha" names the mentor.
_WORDS_BETWEEN = 3

_OWNER = phrase(
    r"(?:\b(?:(?P<english>my|our)|mein\w{0,2}|unser\w{0,2}|mi|mon|ma|meu|minha|mi[oa]|мо[йяею]\w?)"
    r" (?:(?:best\w*|little|big|old\w*|young\w*|new|kleiner?|neuer?|mejor) )?|我的?)$"
)
# No list has all that people call their relatives: "my nonno", "mi viejo".
_UNLISTED = phrase(r"^(?:my|our|meine?|mi|mon|ma|meu|minha) \w+")
_UNSPACED_NAME = re.compile(r"(?:(?<=叫)\w\w|[老小阿][一-鿿]|(?<=@)[一-鿿]{2}|[一-鿿]{1,2}さん)")
_WORD = re.compile(r"(?<![\w/.])[A-Za-zÀ-ӿ]{3,}(?![\w/]*[/_\d])")
_FEMININE = phrase(r"(?:shes?|her|sie|die|ella|elle|ela|lei|она|她|彼女|그녀)$")
_MASCULINE = phrase(r"(?:hes?|him|his|er|der|ihn|ihm|[ée]l|il|ele|lui|он|他|彼)$")
_FEMALE = phrase(r"wife|girl|daughter$|sister|mother|aunt|niece")
_MALE = phrase(r"husband|boy|^son|brother|father|uncle|nephew")


@dataclass(frozen=True)
class Reference:
    who: str
    source: Source
    """The words that name them."""


async def person_meant(judge: Judge, pronoun: str, earlier: Sequence[Source]) -> Reference | None:
    """From the latest turn that mentions anybody who fits. Of two who fit, both are named."""
    for source in earlier:
        names = await _names(judge, source.quote, pronoun)
        relatives = [(each, *_described(each, names)) for each in _relatives(source.quote)]
        fitting = [each for each in relatives if _may_mean(pronoun, each[0][0].casefold())]
        # "My cousin sis Asha" and "my daughter, the baby's mum" are one person each.
        owned = [each for each in fitting if _OWNER.search(source.quote, 0, each[0].start())]
        people = [(who, words) for _, who, words in owned[:1] or fitting[:1]]
        named = " ".join(words for *_, words in relatives)
        if not owned:
            people += [(f"“{each[0]}”", each[0]) for each in names if each[0] not in named]
        if not people and (kin := _UNLISTED.search(source.quote)):
            people = [(f"“{kin[0]}”", kin[0])]
        if likeliest := dict(people[:2]):
            quote = " ".join(likeliest.values())
            return Reference(" or ".join(likeliest), structs.replace(source, quote=quote))
    return None


def _relatives(text: str) -> list[re.Match[str]]:
    """The latest first."""
    words = map(re.escape, reversed(relations_in(text)))
    found = (re.search(rf"(?i)(?<![a-z]){word}(?![a-z'’])", text) for word in words)
    return list(filter(None, found))


def _may_mean(pronoun: str, relation: str) -> bool:
    other_sex = {"male": _MALE, "female": _FEMALE}.get(_other_sex(pronoun))
    return not (other_sex and other_sex.search(synonyms_of(relation)[0]))


def _other_sex(pronoun: str) -> str:
    return "male" if _FEMININE.match(pronoun) else "female" if _MASCULINE.match(pronoun) else ""


async def _names(judge: Judge, text: str, pronoun: str) -> list[re.Match[str]]:
    """Names are often typed in lower case, so a head has to know them."""
    words = [
        word
        for word in _WORD.finditer(text)
        if (any(map(is_rare, terms(word[0]))) or (word.start() and word[0].istitle()))
        and not relations_in(word[0])
    ][:_MOST_WORDS_TRIED]
    other_sex = _other_sex(pronoun)
    read = await judge.subjects([word[0].casefold() for word in words])
    names = [
        word
        for word, chances in zip(words, read, strict=True)
        if _follows_relation(word)
        or (chances["given name"] > _NAME_ABOVE and chances.get(other_sex, 0) < _OTHER_SEX_ABOVE)
    ]
    return [*names, *(each for each in _UNSPACED_NAME.finditer(text) if not relations_in(each[0]))]


def _follows_relation(word: re.Match[str]) -> bool:
    before = word.string[: word.start()].split()[-1:]
    return word[0].istitle() and bool(relations_in("".join(before)))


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
