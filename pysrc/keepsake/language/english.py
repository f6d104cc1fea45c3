"""English spelling, and the forms of its words."""

import re
from functools import cache

from keepsake.language.quotations import QUOTED
from keepsake.language.word_lists import listed, phrase, read_list

_SINGULAR = {"be": "is", "am": "is", "are": "is", "were": "was", "have": "has"}
_BASE = {"is": "be", "am": "be", "are": "be", "has": "have", "does": "do", "goes": "go"}


def spelled_out(text: str) -> str:
    """The text with its contractions in full, except between quotation marks."""
    for short, full in spellings("short_forms"):
        pattern, template = phrase(f"({QUOTED})|{short}"), full.replace(r"\1", r"\2")
        text = pattern.sub(lambda match: match[1] or match.expand(template), text)  # noqa: B023
    return text


@cache
def spellings(table: str) -> list[list[str]]:
    return [row.split(" => ") for row in read_list("spellings", by_line=True)[table]]


def is_adverb(word: str) -> bool:
    return word in listed("adverb") or (word.endswith("ly") and word not in listed("no_adverb"))


def is_base_verb(word: str) -> bool:
    return any(word in listed(name) for name in ("stance_verb", "verb", "verb_or_noun"))


def is_past(verb: str) -> bool:
    is_regular = verb.endswith("ed") and verb not in listed("present_in_ed")
    return is_regular or verb in listed("irregular_past")


def is_participle(verb: str) -> bool:
    return is_past(verb) or verb in listed("irregular_participle")


def singular(verb: str) -> str:
    """The form of a verb that follows "the user"."""
    if verb in _SINGULAR:
        return _SINGULAR[verb]
    is_inflected = re.search(r"[^s]s$", verb) and verb != "focus"
    is_inflected = is_inflected or (is_participle(verb) and not is_base_verb(verb))
    if is_inflected or is_past(verb) or verb in listed("modal"):
        return verb
    if not verb.replace("-", "").isalpha():
        return verb
    if re.search(r"(?:s|x|z|ch|sh|[^o]o)$", verb):
        return verb + "es"
    return verb[:-1] + "ies" if re.search(r"[^aeiou]y$", verb) else verb + "s"


def uninflected(word: str) -> str:
    """A form that a noun shares with its plural. Stored subjects have it, so it is no stem."""
    if word in _BASE or len(word) <= 3 or not word.isalpha():
        return _BASE.get(word, word)
    word = re.sub(r"(?<=ss)es$|(?<=x)es$|(?<=[cs]h)es$|(?<=o)es$|(?<![su])s$", "", word)
    return re.sub(r"ie$", "y", word)
