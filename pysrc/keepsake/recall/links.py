"""The texts that are one step from another: through a name in both, or as a later word on it."""

from collections.abc import Iterable

import numpy as np

from keepsake.embedding.minilm import DIMENSIONS
from keepsake.index.scores import Rows, highest
from keepsake.index.terms import terms_of
from keepsake.index.view import IndexView
from keepsake.language import (
    People,
    synonyms_of,
    uncommon_words,
)
from keepsake.model.records import Role
from keepsake.recall.needs import HEAD_NAMES

_MOST_HOLDERS_OF_A_NAME = 12
_MOST_HOLDERS_OF_A_WORD = 4
"""A word that more facts hold is too common to link them."""
_MOST_WORDS = 24
_LONGEST_ARTICLE = 3
"""In letters. "Der" and "Las" open a sentence as a name does."""
_SHORTLISTED = 10
_CLOSE_FROM = 0.4
_SAME_SITTING_SECONDS = 3600


def linked_by_names(view: IndexView, text: str) -> dict[int, str]:
    """The rows of the facts that share a name or a relation with it, each with that word."""
    spellings = {name: name for name in People(text).names}
    spellings |= {
        each: relation for relation in People(text).relations for each in synonyms_of(relation)
    }
    return _holders(view, spellings, _MOST_HOLDERS_OF_A_NAME)


def people_named(prompt: str, facts: Iterable[str]) -> list[str]:
    """Those of the facts' people whom a prompt names, though it may lack capitals."""
    names: dict[str, str] = {}
    for text in facts:
        names |= People(text).by_name
        if len(subject := People(text).subject or "") > _LONGEST_ARTICLE:
            names[subject] = ""
    return [name for name in names if People(prompt).include(name)]


def linked_by_rare_words(view: IndexView, text: str) -> dict[int, str]:
    """For names that have no capital, as in quoted words and in many scripts."""
    words = uncommon_words(text)[:_MOST_WORDS]
    return _holders(view, dict(zip(words, words, strict=True)), _MOST_HOLDERS_OF_A_WORD)


def _holders(view: IndexView, spellings: dict[str, str], most: int) -> dict[int, str]:
    terms = {_whole_term(word): shown for word, shown in spellings.items() if terms_of(word)}
    holders = zip(view.impacts.of(list(terms)), terms.values(), strict=True)
    return {
        row: shown
        for held, shown in holders
        if len(held.rows) <= most
        for row in held.rows.tolist()
    }


def _whole_term(word: str) -> int:
    """The term that stands for a whole word: its first, or in CJK its last pair of characters."""
    terms = list(terms_of(word))
    return terms[-1] if word >= "\u3040" else terms[0]


def later_turns_like(view: IndexView, row: int, text: str, turns: IndexView) -> list[int]:
    """The user's later turns that may change a text: the closest, and the last with its names."""
    said_at = view.records(np.array([row]))["at"][0]

    def later(rows: Rows) -> Rows:
        records = turns.records(rows)
        is_later = records["at"] > said_at + _SAME_SITTING_SECONDS
        return rows.compress(is_later & (records["role"] == turns.label(Role.USER)))

    names = {name: name for name in People(text).names}
    naming = later(np.array(list(_holders(turns, names, _MOST_HOLDERS_OF_A_WORD)), np.intp))
    found: list[int] = naming[highest(turns.records(naming)["at"], 1)].tolist()
    for model in HEAD_NAMES:
        own, held = view.vectors(model, DIMENSIONS), turns.vectors(model, DIMENSIONS)
        if own and held and own.entries[row] >= 0:
            vector = own.at(np.array([row]))[0]
            rows = later(held.shortlist(vector, _SHORTLISTED))
            return [*found, *rows[highest(held.cosines(rows, vector) - _CLOSE_FROM, 1)].tolist()]
    return found
