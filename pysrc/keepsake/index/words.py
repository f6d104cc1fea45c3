"""How well the rows of a view match a query's words: BM25, as a share of a full match."""

from collections.abc import Mapping
from functools import cache
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from keepsake.index.scores import Flags, Rows, Scores
from keepsake.index.spelling import near_terms
from keepsake.index.terms import terms_of
from keepsake.index.view import IndexView
from keepsake.language import REQUEST_WORDS

MINOR_EMPHASIS = 0.3
_MOST_TERMS = 64
_MOST_RESPELLED = 3
_SMOOTHING_ROWS = 30
"""Smoothing: rows without the term, added so that rarity means something in a small view."""


@cache
def _request_terms() -> frozenset[int]:
    return frozenset(terms_of(" ".join(REQUEST_WORDS)))


def _is_small_number(word: str) -> bool:
    """A lone digit stands in almost any text, so it is no topic."""
    return word[:1].isdigit() and all(len(part) == 1 and part.isdigit() for part in word.split("+"))


class Words:
    def __init__(
        self,
        view: IndexView,
        text: str,
        emphasis: Mapping[int, float] | None = None,
        *,
        forgives_typos: bool = False,
    ) -> None:
        """`emphasis` scales the weight of some terms; zero leaves one out."""
        emphasis = emphasis or {}
        terms = ((term, word) for term, word in terms_of(text).items() if emphasis.get(term, 1))
        spellings = dict(islice(terms, _MOST_TERMS))
        self.terms, self.spellings = list(spellings), list(spellings.values())
        self._view = view
        self._postings = view.impacts.of(self.terms)
        if forgives_typos:
            self._respell()
        minor = _request_terms()
        self._emphasis = np.array(
            [
                emphasis.get(term, MINOR_EMPHASIS if term in minor or _is_small_number(word) else 1)
                for term, word in spellings.items()
            ]
        )
        self.frequencies = np.array([len(each.rows) for each in self._postings], np.intp)
        """How many rows hold each term."""
        self.shares = self._shares(self.frequencies, view.size + _SMOOTHING_ROWS)
        """Each term's part of a full match."""
        self.scores = self._bm25()
        """For every row: 1 where a row of average length holds each term once."""

    @property
    def has_topic(self) -> bool:
        """Whether the query has any word beyond the minor ones."""
        return bool((self._emphasis > MINOR_EMPHASIS).any())

    def presence(self, rows: Rows) -> Flags:
        """Whether each term (first axis) stands in each of these distinct rows (second axis)."""
        nearest = np.full((len(self.terms), len(rows)), -1, np.intp)
        for term, (held, _) in enumerate(self._postings):
            if len(held):
                nearest[term] = held.take(held.searchsorted(rows), mode="clip")
        presence: Flags = nearest == rows
        return presence

    def coverage_of_threads(self) -> Scores:
        """The share of the query that each thread holds, by the terms' rarity among threads."""
        threads = self._view.threads
        presence = np.zeros((len(self.terms), int(threads[-1]) + 1), np.bool_)
        for flags, postings in zip(presence, self._postings, strict=True):
            flags[threads.take(postings.rows)] = True
        coverage: Scores = self._shares(presence.sum(axis=1), presence.shape[1]) @ presence
        return coverage

    def coverage(self, presence: Flags) -> Scores:
        """The share of the query that each column holds, whatever its length."""
        coverage: Scores = self.shares @ presence
        return coverage

    def _respell(self) -> None:
        """A word that no row holds finds the rows that hold it but for a typing error."""
        absent = [at for at, each in enumerate(self._postings) if not len(each.rows)]
        absent.sort(key=lambda at: -len(self.spellings[at]))
        for at in absent[:_MOST_RESPELLED]:
            near = self._view.impacts.of(self._view.may_hold(near_terms(self.spellings[at])))
            self._postings[at] = max([self._postings[at], *near], key=lambda each: len(each.rows))

    def _bm25(self) -> Scores:
        scores = np.zeros(self._view.size, np.float32)
        for share, (rows, impacts) in zip(self.shares.tolist(), self._postings, strict=True):
            np.add.at(scores, rows, impacts * share)
        return scores

    def _shares(self, frequencies: NDArray[np.intp], total: int) -> Scores:
        rarities = np.log((total + 1) / (frequencies + 0.5))
        weights = rarities * self._emphasis
        # Minor words alone, as in "thanks", never add up to a full match.
        shares: Scores = weights / max(weights.sum(), rarities.max(initial=0))
        return shares
