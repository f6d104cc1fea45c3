"""Rewriting what the user said in the third person."""

import re
from dataclasses import dataclass

from keepsake.language.agreement import agreeing_verbs
from keepsake.language.english import singular, spelled_out
from keepsake.language.quotations import QUOTED
from keepsake.language.word_lists import listed, phrase


@dataclass(frozen=True)
class _Referent:
    """The words that stand for somebody."""

    subject: str
    object: str
    possessive: str
    reflexive: str = "themselves"
    is_singular: bool = True


_USER = _Referent("the user", "the user", "the user's")
_TEAM = _Referent("the user's team", "the user's team", "the user's team's", "itself")
_GROUP = _Referent("the user and others", "the user and others", "the user's", is_singular=False)
_THEY = _Referent("they", "them", "their", is_singular=False)
_ASSISTANT = _Referent("the assistant", "the assistant", "the assistant's", "itself")
_IT = _Referent("it", "it", "its", "itself")

_ROLES = {
    **dict.fromkeys(("i", "we", "you"), "subject"),
    **dict.fromkeys(("me", "us"), "object"),
    **dict.fromkeys(("my", "our", "your", "mine", "ours", "yours"), "possessive"),
    **dict.fromkeys(("myself", "ourselves", "yourself"), "reflexive"),
}
TOKEN = re.compile(rf"{QUOTED}|\w+(?:(?:[-'’./@_]|://)\w+)*|\S")
_OTHERS = phrase(r"\b(?:they|their|themselves)\b")
_PLURAL = re.compile(r"[\w-]{2,}[^su']s(?<!always)(?<!this)(?<!was)|people|children|them")
_SHARED = phrase(r"\b(?:both|together|each other|we (?:all|met|first met|are (?:an? |\w+s\b)))")
_COMPANION = re.compile(
    r"^(?:((?i:my) \w+(?: \w+)?|[A-Z]\w+) and (?:I|me)|(?i:me|I) and (my \w+|[A-Z]\w+))\b"
)
_GIVEN_NAME = re.compile(r"\b(name is|named) ([a-z]+)(?=$|[.,]| and\b)")


def third_person(text: str, *, team: bool = False, opening: str = "") -> str:
    """A finished sentence. "We" is the user's team if `team`; an `opening` names both parties."""
    text = spelled_out(" ".join(text.split()))
    text = _GIVEN_NAME.sub(lambda match: f"{match[1]} {match[2].capitalize()}", text)
    if not opening and (companion := _COMPANION.match(text)):
        other = re.sub(r"(?i)^my\b", "their", companion[1] or companion[2])
        return finished(f"The user and {other}{_Rewrite(text[companion.end() :], team).result()}")
    return finished(opening + _Rewrite(text, team, addressed=bool(opening)).result())


def finished(sentence: str) -> str:
    """With a capital and a full stop."""
    # The "!" after "hunter2" may be part of it.
    sentence = re.sub(r"(?<=[^\W\d])!+$", "", sentence.strip()).rstrip(",;: ")
    first = sentence.split(" ", 1)[0]
    if first.isalpha() and first.islower():
        sentence = sentence[0].upper() + sentence[1:]
    return sentence if re.search(r"[.?!。！？][\"”]?$", sentence) else sentence + "."


class _Rewrite:
    def __init__(self, text: str, team: bool, addressed: bool = False) -> None:
        self._text = text
        self._tokens = list(TOKEN.finditer(text))
        self._words = [token[0].lower() for token in self._tokens]
        self._addressed = addressed
        self._we = _TEAM if team else _GROUP if _SHARED.search(text) else _USER
        # "They" can stand for the user only where it could mean nobody else.
        self._may_use_they = not addressed and not _OTHERS.search(text)
        self._named: _Referent | None = None
        self._after_plural = False
        self._is_shouted = text.isupper()
        self._reads_in_past = phrase(r"\b<in_the_past>\b").search(text)
        self._changes: dict[int, str] = {}

    def result(self) -> str:
        for position, word in enumerate(self._words):
            if word in ".!?":
                self._named = None
            elif self._is_pronoun(position):
                self._replace(position)
            elif _PLURAL.fullmatch(word):
                self._after_plural = True
        pieces = []
        end = 0
        for position, token in enumerate(self._tokens):
            pieces += [self._text[end : token.start()], self._changes.get(position, token[0])]
            end = token.end()
        return "".join(pieces)

    def _is_pronoun(self, position: int) -> bool:
        word, typed = self._words[position], self._tokens[position][0]
        if word not in _ROLES:
            return False
        before = self._words[position - 1] if position else ""
        if word == "i":
            return typed == "I" and before not in listed("before_numeral")
        if word == "us" and before == "the":
            return False
        if word == "mine" and before in ("a", "the", "coal", "gold", "i", "to"):
            return False
        # A capital inside a sentence marks a title or an abbreviation: "Despicable Me", "the US".
        return typed.islower() or before in ".!?:" or self._is_shouted

    def _replace(self, position: int) -> None:
        word = self._words[position]
        role = _ROLES[word]
        before = self._words[position - 1] if position else ","
        if word == "you" and before not in listed("before_subject_you"):
            role = "object"
        referent = self._referent(position, role)
        replacement: str = getattr(referent, role)
        if referent is _THEY and word in ("mine", "ours"):
            replacement = "theirs"
        if before in ".!?":
            replacement = replacement.capitalize()
        self._changes[position] = replacement
        if role == "subject":
            self._conjugate(position, referent)

    def _referent(self, position: int, role: str) -> _Referent:
        word = self._words[position]
        if word.startswith("you"):
            return _IT if self._addressed else _ASSISTANT
        named = self._we if word.startswith(("we", "us", "our")) else _USER
        if named is _TEAM and role == "possessive" and self._named is not _TEAM:
            return _USER
        # In "hates cars because they are vegan", "they" would be the cars.
        is_clear = role in ("possessive", "reflexive") or not self._after_plural
        if self._named is named and self._may_use_they and is_clear:
            return _THEY
        if role == "subject":
            self._named = self._named or named
        return named

    def _conjugate(self, subject: int, referent: _Referent) -> None:
        for position in agreeing_verbs(self._words, subject):
            verb = self._words[position]
            if referent.is_singular:
                agreed = verb if verb == "read" and self._reads_in_past else singular(verb)
            else:
                agreed = {"am": "are", "was": "were"}.get(verb, verb)
            # "I know Python and Go" names a language.
            is_name = self._tokens[position][0].istitle() and position > subject + 1
            if agreed != verb and not is_name:
                self._changes[position] = agreed
