"""How a text refers to the user: as "the user", as "you" or as "I"."""

import re
from collections.abc import Callable

from keepsake.language.english import phrase

_YOU = phrase(r"\byour?s?\b")
_THE_USER = phrase(r"\bthe user\b(['’]s)?")
_OPENING = phrase(
    r"The user(?:'s| (?:(?:does|is|has) not |never )?(?:wants the assistant|\w+))(?= \S)"
)


def addresses_user(reply: str) -> bool:
    return _YOU.search(reply) is not None


def as_own_words(fact: str) -> str:
    """With "I" and "my" for "the user"."""
    return _THE_USER.sub(lambda found: "my" if found[1] else "I", fact)


def as_spoken_by(text: str, is_name: Callable[[str], bool]) -> str:
    """With "I" and "my" for a speaker's names."""

    def pronoun(word: re.Match[str]) -> str:
        return word[0] if not is_name(word[1]) else "my" if word[2] else "I"

    return re.sub(r"\b(?:I )+(I|my)\b", r"\1", re.sub(r"(\w+)(['’]s\b)?", pronoun, text))


def without_subject(fact: str) -> str:
    """Without "the user", which nearly all facts share."""
    return _THE_USER.sub("", fact)


def opening_of(fact: str) -> str:
    """The start that it may share with other facts: "The user likes". Empty if it has none."""
    return found[0] if (found := _OPENING.match(fact)) else ""
