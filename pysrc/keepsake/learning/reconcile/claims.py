"""What a sentence asserts, in a form that two wordings of one fact share."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from keepsake.language.english import phrase, uninflected
from keepsake.learning.reconcile.wording import words_of

USER = "the user"
# The user, their team or somebody of theirs.
WHO = r"(?P<who>the user(?:'s \w+)?)"
# The kinds whose values are not simply compared word for word.
PLACE = "place"
COUNT = "count"


@dataclass(frozen=True)
class Claim:
    subject: str
    """Empty if the sentence fits no known frame. Then the value is all of its words."""
    value: tuple[str, ...] = ()
    negated: bool = False
    kind: str = ""
    """Two values of one subject exclude each other if they are of the same, named kind."""
    changed: bool = False
    """It reports a change: "now", "moved to", "sold"."""
    yields_to_change: bool = False
    """One can have several, but a reported change means "instead": "drives a Fiat now"."""
    detail: frozenset[str] = frozenset()
    """Words that add to the claim without altering it: "severely", "since 2019"."""
    implied: tuple["Claim", ...] = ()
    """What else it may deny: "left Tring" ends a job or a home, whichever Tring was."""


Reader = Callable[[re.Match[str]], Claim | None]


class Frame:
    """The usual wordings of one kind of fact, and how to read them."""

    def __init__(self, wordings: str, reader: Reader) -> None:
        self._wordings = phrase(wordings)
        self._reader = reader

    def read(self, sentence: str) -> Claim | None:
        match = self._wordings.fullmatch(sentence)
        return self._reader(match) if match else None


def key_of(text: str) -> str:
    return " ".join(map(uninflected, words_of(text)))


def subject_for(who: str, predicate: str) -> str:
    return f"{key_of(who)} {predicate}".removeprefix("user ")


def detail_of(text: str | None) -> frozenset[str]:
    return frozenset(words_of(text or ""))
