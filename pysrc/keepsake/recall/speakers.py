"""The speakers whom a query names."""

import re
from collections.abc import Collection, Iterable

from keepsake.index.terms import terms_of
from keepsake.index.view import IndexView
from keepsake.model.records import Role
from keepsake.recall.followup import LONGEST_QUERY

_WORD = r"(\w+)(['’]s\b)?"


def named_speakers(text: str, speakers: Collection[str]) -> list[str]:
    """Those whose first name stands in `text`, in order of appearance."""
    order = list(terms_of(text))
    first_names = {name: _first_name(name) for name in speakers}
    named = {name: order.index(term) for name, term in first_names.items() if term in order}
    return sorted(named, key=named.__getitem__)


def question_to_embed(views: Iterable[IndexView], text: str) -> str:
    """What to embed for a search of conversations: the question as its subject would put it."""
    return in_first_person(text[:LONGEST_QUERY], [name for view in views for name in view.speakers])


def in_first_person(text: str, speakers: Collection[str]) -> str:
    """Put "I" and "my" for the speakers' names.

    People do not name themselves, so a name pulls a query's vector towards the greetings of
    others. Who spoke is matched apart.
    """
    names = {term for name in named_speakers(text, speakers) for term in terms_of(name)}

    def pronoun(word: re.Match[str]) -> str:
        if next(iter(terms_of(word[1])), None) not in names:
            return word[0]
        return "my" if word[2] else "I"

    return re.sub(r"\b(?:I )+(I|my)\b", r"\1", re.sub(_WORD, pronoun, text)) if names else text


def _first_name(speaker: str) -> int | None:
    if speaker.lower() in tuple(Role):
        return None
    return next(iter(terms_of(speaker)), None)
