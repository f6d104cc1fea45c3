"""The speakers whom a query names."""

import re
from collections.abc import Collection, Iterable
from difflib import get_close_matches

from keepsake.index.terms import terms_of
from keepsake.index.view import IndexView
from keepsake.language import Utterance
from keepsake.model.records import Role
from keepsake.recall.followup import LONGEST_QUERY

_SAME_NAME = 0.75


def named_speakers(text: str, speakers: Collection[str]) -> list[str]:
    """Those whose first name stands in `text`, in order of appearance."""
    order = list(terms_of(_respelled(text, speakers)))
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
    if not names:
        return text
    return Utterance(_respelled(text, speakers)).as_spoken_by(
        lambda word: next(iter(terms_of(word)), None) in names
    )


def _respelled(text: str, speakers: Collection[str]) -> str:
    """With a speaker's own spelling for a name that is nearly theirs. Many names have several."""
    names = [name.split()[0].title() for name in speakers if name.split()]

    def nearest(word: re.Match[str]) -> str:
        alike = [name for name in names if name[0] == word[0][0]]
        return next(iter(get_close_matches(word[0], alike, 1, _SAME_NAME)), word[0])

    return re.sub(r"\b[A-Z][a-z]{3,}", nearest, text) if names else text


def _first_name(speaker: str) -> int | None:
    if speaker.lower() in tuple(Role):
        return None
    return next(iter(terms_of(speaker)), None)
