"""What a term adds to each row's BM25 score, before its rarity is counted."""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from keepsake.index.arrays import Hits
from keepsake.index.scores import Places, Scores

_SATURATION = 1.2
_LENGTH_PENALTY = 0.75
_MOST_TERMS_KEPT = 4_096
_MOST_POSTINGS_KEPT = 500_000
"""Four megabytes in a browser."""


class Holders(NamedTuple):
    """The places that hold one term."""

    places: Places
    """Ascending."""
    impacts: Scores
    """1 where a row of average length holds it once."""


class Impacts:
    """Keeps the terms that were asked for: the commonest cost the most, and come back soonest."""

    def __init__(
        self, hits_of: Callable[[list[int]], Hits], relative_lengths: Scores, *, rows_ascend: bool
    ) -> None:
        """`rows_ascend` says that places follow the order in which their rows were stored."""
        self._rows_ascend = rows_ascend
        self._hits_of = hits_of
        self._dampers = _SATURATION * (1 - _LENGTH_PENALTY + _LENGTH_PENALTY * relative_lengths)
        self._kept: dict[int, Holders] = {}
        self._postings_kept = 0

    def of(self, terms: list[int]) -> list[Holders]:
        if self._postings_kept > _MOST_POSTINGS_KEPT or len(self._kept) > _MOST_TERMS_KEPT:
            self._kept, self._postings_kept = {}, 0
        if new := [term for term in terms if term not in self._kept]:
            self._read(new)
        return [self._kept[term] for term in terms]

    def _read(self, terms: list[int]) -> None:
        hits = self._hits_of(terms)
        impacts = hits.counts.astype(np.float32)
        impacts /= self._dampers.take(hits.rows) + impacts
        impacts *= _SATURATION + 1
        for term, (start, end) in zip(terms, pairwise(hits.bounds.tolist()), strict=True):
            holders = Holders(hits.rows[start:end], impacts[start:end])
            self._kept[term] = holders if self._rows_ascend else _in_order(holders)
        self._postings_kept += len(impacts)


def _in_order(holders: Holders) -> Holders:
    order = holders.places.argsort(kind="stable")
    return Holders(holders.places.take(order), holders.impacts.take(order))
