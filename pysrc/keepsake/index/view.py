"""The rows of one kind that a caller may see. Ranking knows no others.

A view numbers its rows from 0 by thread and position, so neighbours in a conversation or a
document have consecutive numbers.
"""

from collections.abc import Callable
from functools import cached_property, partial
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from keepsake.index.arrays import SegmentArrays, Space, TermPostings
from keepsake.index.items import Kind
from keepsake.index.nearest import ViewVectors
from keepsake.index.runs import runs
from keepsake.index.scores import Rows, Scores

DerivedT = TypeVar("DerivedT")

_SLOTS_PER_TERM = 64
_MAX_FILTER_SLOTS = 1 << 20
_SATURATION = 1.2
_LENGTH_PENALTY = 0.75
_MOST_TERMS_KEPT = 4_096
_MOST_POSTINGS_KEPT = 500_000
"""Four megabytes in a browser."""


class Postings(NamedTuple):
    """The rows that hold one term."""

    rows: Rows
    """Ascending."""
    impacts: Scores
    """1 where a row of average length holds it once."""


class Impacts:
    """Each term's BM25 weight in each row, before rarity. Cached, as common terms recur."""

    def __init__(
        self,
        hits_of: Callable[[list[int]], TermPostings],
        relative_lengths: Scores,
        *,
        rows_ascend: bool,
    ) -> None:
        """`rows_ascend` says that the view's rows are in the order in which they were stored."""
        self._rows_ascend = rows_ascend
        self._hits_of = hits_of
        self._dampers = _SATURATION * (1 - _LENGTH_PENALTY + _LENGTH_PENALTY * relative_lengths)
        self._kept: dict[int, Postings] = {}
        self._postings_kept = 0

    def of(self, terms: list[int]) -> list[Postings]:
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
            postings = Postings(hits.rows[start:end], impacts[start:end])
            self._kept[term] = postings if self._rows_ascend else _in_order(postings)
        self._postings_kept += len(impacts)


def _in_order(postings: Postings) -> Postings:
    order = postings.rows.argsort(kind="stable")
    return Postings(postings.rows.take(order), postings.impacts.take(order))


class IndexView:
    def __init__(self, arrays: SegmentArrays, kind: Kind, rows: NDArray[np.intp]) -> None:
        self.kind = kind
        self.size = len(rows)
        self._arrays = arrays
        self._blocks = arrays.blocks_of(rows)
        threads = arrays.rows["thread"][rows].astype(np.int64)
        order = np.argsort((threads << 32) + arrays.rows["position"][rows], kind="stable")
        self._stored_rows = rows[order]
        self._view_rows = np.full(len(arrays.ids), -1, np.intp)
        self._view_rows[self._stored_rows] = np.arange(self.size)
        self._vectors: dict[tuple[str, int], ViewVectors | None] = {}
        self._derived: dict[object, Any] = {}
        self._columns: dict[str, NDArray[Any]] = {}

    def id(self, row: int) -> str:
        return self._arrays.ids[self._stored_rows.item(row)]

    def label(self, name: str) -> int:
        """The number under which columns hold `name`, or -1."""
        return self._arrays.labels.get(name, -1)

    def column(self, name: str) -> NDArray[Any]:
        """One field of every row."""
        if name not in self._columns:
            self._columns[name] = self._arrays.rows[name][self._stored_rows]
        return self._columns[name]

    def records(self, rows: Rows) -> NDArray[np.void]:
        """Every field of a few rows."""
        return self._arrays.records(self._stored_rows[rows])

    @cached_property
    def threads(self) -> NDArray[np.intp]:
        """For each row, its thread's number from 0. A row with no thread is one by itself."""
        labels = self.column("thread").astype(np.intp)
        sizes = runs(np.where(labels > 0, labels, -np.arange(self.size)))[1]
        return np.arange(len(sizes)).repeat(sizes)

    @cached_property
    def relative_lengths(self) -> Scores:
        lengths = self.column("length").astype(np.float32)
        return lengths / np.float32(max(float(lengths.mean()), 1))

    @cached_property
    def impacts(self) -> Impacts:
        # A bound method would make a reference cycle, which delays freeing the arrays.
        hits_of = partial(_hits, self._arrays, self._blocks, self._view_rows)
        rows_ascend = bool((self._stored_rows[1:] > self._stored_rows[:-1]).all())
        start, end = self._arrays.block_starts.values[[self._blocks[0], self._blocks[-1] + 1]]
        if rows_ascend and end - start == self.size:
            # Whole blocks side by side, as after unlocking, need no look-up of each row.
            hits_of = partial(self._arrays.hits, self._blocks, first_row=start)
        return Impacts(hits_of, self.relative_lengths, rows_ascend=rows_ascend)

    def derived(self, make: Callable[["IndexView"], DerivedT]) -> DerivedT:
        """What `make` computes from these rows, kept for as long as they stay the same."""
        if make not in self._derived:
            self._derived[make] = make(self)
        derived: DerivedT = self._derived[make]
        return derived

    def may_hold(self, terms: NDArray[np.uint32]) -> list[int]:
        """Those of many terms that are worth looking up. A few that no row holds pass too."""
        held = self._term_filter
        likely: list[int] = terms[held[terms % len(held)]].tolist()
        return likely

    @cached_property
    def _term_filter(self) -> NDArray[np.bool_]:
        terms = self._arrays.terms_in(self._blocks)
        held = np.zeros(min(len(terms) * _SLOTS_PER_TERM, _MAX_FILTER_SLOTS) + 1, np.bool_)
        held[terms % len(held)] = True
        return held

    @cached_property
    def speakers(self) -> dict[str, int]:
        names = list(self._arrays.labels)
        labels = np.bincount(self.column("speaker").astype(np.intp)).nonzero()[0].tolist()
        return {names[label]: label for label in labels if label}

    def vectors(self, model: str, dimensions: int) -> ViewVectors | None:
        key = (model, dimensions)
        if key not in self._vectors:
            space = self._arrays.spaces.get(key)
            self._vectors[key] = self._gather(space) if space else None
        return self._vectors[key]

    def lacks(self, model: str, dimensions: int) -> bool:
        held = self.vectors(model, dimensions)
        return held is None or len(held.rows) < self.size

    def _gather(self, space: Space) -> ViewVectors | None:
        entry_of_row = np.full(len(self._arrays.ids), -1, np.intp)
        entry_of_row[space.rows.values] = np.arange(len(space.rows.values))
        entries = entry_of_row[self._stored_rows]
        rows = (entries >= 0).nonzero()[0]
        return ViewVectors(space, rows, entries) if len(rows) else None


def _hits(
    arrays: SegmentArrays, blocks: NDArray[np.intp], view_rows: Rows, terms: list[int]
) -> TermPostings:
    """The postings of `terms`, with the view's row numbers."""
    hits = arrays.hits(blocks, terms)
    rows = view_rows.take(hits.rows)
    if rows.min(initial=0) >= 0:
        return TermPostings(hits.bounds, rows, hits.counts)
    seen = (rows >= 0).nonzero()[0]
    return TermPostings(seen.searchsorted(hits.bounds), rows.take(seen), hits.counts.take(seen))


def view_of(arrays: SegmentArrays, kind: Kind, groups: frozenset[str]) -> IndexView | None:
    rows = arrays.live_rows(kind, groups)
    return IndexView(arrays, kind, rows) if len(rows) else None
