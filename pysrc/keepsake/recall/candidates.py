"""The rows of a view that are worth a close look, and a ranker's verdict on them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from keepsake.index.scores import Flags, Rows, Scores, Signals, weighted
from keepsake.index.terms import name_terms
from keepsake.index.view import IndexView
from keepsake.index.words import Words
from keepsake.language import WordClass, intent_of, uncommon_words
from keepsake.recall.meaning import Meaning

_MOST_VAGUE_WORDS = 3
_LONGEST_COMMON_WORD = 5
"""Length stands in for a table of frequencies: the common words of a language are short."""
_FULL_COVERAGE = 0.9
_WORDS_BESIDE_SIMILARITY = 0.4
_FEW_ROWS = 3
_FULL_SUPPORT = 0.3
"""The similarity from which commonplace words count like any others."""


@dataclass(frozen=True)
class Candidates:
    view: IndexView
    words: Words
    meaning: Meaning
    rows: Rows
    """Ascending. Every array below follows this order."""

    @cached_property
    def records(self) -> NDArray[np.void]:
        return self.view.records(self.rows)

    @cached_property
    def presence(self) -> Flags:
        return self.words.presence(self.rows)

    @cached_property
    def coverage(self) -> Scores:
        return self.words.coverage(self.presence)

    @cached_property
    def measured_similarity(self) -> Scores:
        """NaN for rows that have no vector to compare."""
        return self.meaning.similarity(self.rows)

    def similarity(self, estimate: Mapping[str, float]) -> Scores:
        """Measured where it can be, and otherwise what rows with such words have on average.

        A row that holds the whole query gets at least that: models blur codes and rare names.
        """
        measured = self.measured_similarity
        estimated = weighted(self.estimate_signals(), estimate)
        trusted = ~np.isnan(measured) & (self.coverage < _FULL_COVERAGE)
        return np.where(trusted, measured, np.fmax(measured, estimated))

    def topicality(self, estimate: Mapping[str, float], text: str, words: Scores) -> Scores:
        """Similarity plus the score for `words`, which count in full unless they are commonplace.

        "Live" is all the words of "Where do I live?", yet a text that holds it is seldom an answer.
        """
        if not _is_vaguely_worded(text, self.words.spellings):
            return self.similarity(estimate) + _WORDS_BESIDE_SIMILARITY * words
        similarity = self.measured_similarity
        supported = np.minimum(words, 1) * (similarity / _FULL_SUPPORT).clip(0, 1)
        by_words = np.isnan(similarity) | self._rare_holders(text)
        if by_words.any():
            similarity = np.where(by_words, self.similarity(estimate), similarity)
            supported = np.where(by_words, words, supported)
        topicality: Scores = similarity + _WORDS_BESIDE_SIMILARITY * supported
        return topicality

    def estimate_signals(self) -> Signals:
        return {"no_shared_words": 1.0, "share_of_words": self.coverage}

    def has(self, cue: WordClass) -> Flags:
        held: Flags = self.records["cues"][:, cue] > 0
        return held

    def holds_any(self, terms: Collection[int]) -> Flags:
        """Whether each holds one of these terms of the query."""
        wanted = np.array([term in terms for term in self.words.terms], np.bool_)
        return np.asarray(self.presence[wanted].any(axis=0))

    def _rare_holders(self, text: str) -> Flags | bool:
        """Flags the rows that hold every word of a query with a rare word, if they are few."""
        if not uncommon_words(text):
            return False
        holds: Flags = self.coverage >= _FULL_COVERAGE
        return holds if np.count_nonzero(holds) <= _FEW_ROWS else False


@dataclass(frozen=True)
class Ranking:
    candidates: Candidates
    merit: Scores
    """Orders the candidates."""
    confidence: Scores
    """Comparable across kinds, in the manner of log-odds. Above zero is relevant."""
    in_period: Flags | None = None
    notes: Mapping[str, Flags] = field(default_factory=dict)
    """Further reasons to give, each with the candidates for which it holds."""


def _is_vaguely_worded(prompt: str, words: list[str]) -> bool:
    """Whether a sentence leaves only one common word to search for, or a few about the asker."""
    if len(words) > _MOST_VAGUE_WORDS or len(prompt.split()) <= len(words):
        return False
    is_one_common_word = len(words) == 1 and len(words[0]) <= _LONGEST_COMMON_WORD
    return (is_one_common_word or intent_of(prompt).speaks_of_self) and not name_terms(prompt)
