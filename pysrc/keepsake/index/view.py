"""The rows of one kind that a reader may see. Ranking knows no others.

A row's number on a shelf is its *place*. Places follow thread and position, so neighbours in a
conversation or a document are neighbours here.
"""

from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from keepsake.index.arrays import Hits, SegmentArrays, Space
from keepsake.index.impacts import Impacts
from keepsake.index.items import Kind
from keepsake.index.nearest import ShelfVectors
from keepsake.index.runs import runs
from keepsake.index.scores import Places, Scores


class IndexView:
    def __init__(self, store: SegmentArrays, kind: Kind, rows: NDArray[np.intp]) -> None:
        self.kind = kind
        self.size = len(rows)
        self._store = store
        self._segments = store.segments_of(rows)
        threads = store.rows["thread"][rows].astype(np.int64)
        order = np.argsort((threads << 32) + store.rows["position"][rows], kind="stable")
        self._rows = rows[order]
        self._places = np.full(len(store.ids), -1, np.intp)
        self._places[self._rows] = np.arange(self.size)
        self._vectors: dict[tuple[str, int], ShelfVectors | None] = {}
        self._columns: dict[str, NDArray[Any]] = {}

    def id(self, place: int) -> str:
        return self._store.ids[self._rows.item(place)]

    def label(self, name: str) -> int:
        """The number under which columns hold `name`, or -1."""
        return self._store.labels.get(name, -1)

    def column(self, name: str) -> NDArray[Any]:
        """One field of every place."""
        if name not in self._columns:
            self._columns[name] = self._store.rows[name][self._rows]
        return self._columns[name]

    def records(self, places: Places) -> NDArray[np.void]:
        """Every field of a few places."""
        return self._store.records(self._rows[places])

    @cached_property
    def threads(self) -> NDArray[np.intp]:
        """For each place, its thread's number from 0. A row with no thread is one by itself."""
        labels = self.column("thread").astype(np.intp)
        sizes = runs(np.where(labels > 0, labels, -np.arange(self.size)))[1]
        return np.arange(len(sizes)).repeat(sizes)

    @cached_property
    def relative_lengths(self) -> Scores:
        lengths = self.column("length").astype(np.float32)
        return lengths / np.float32(max(float(lengths.mean()), 1))

    @cached_property
    def impacts(self) -> Impacts:
        # A bound method would tie the shelf into a cycle, and keep its arrays until a collection.
        hits_of = partial(_hits, self._store, self._segments, self._places)
        rows_ascend = bool((self._rows[1:] > self._rows[:-1]).all())
        return Impacts(hits_of, self.relative_lengths, rows_ascend=rows_ascend)

    @cached_property
    def speakers(self) -> dict[str, int]:
        names = list(self._store.labels)
        labels = np.bincount(self.column("speaker").astype(np.intp)).nonzero()[0].tolist()
        return {names[label]: label for label in labels if label}

    def vectors(self, model: str, dimensions: int) -> ShelfVectors | None:
        key = (model, dimensions)
        if key not in self._vectors:
            space = self._store.spaces.get(key)
            self._vectors[key] = self._gather(space) if space else None
        return self._vectors[key]

    def lacks(self, model: str, dimensions: int) -> bool:
        held = self.vectors(model, dimensions)
        return held is None or len(held.places) < self.size

    def _gather(self, space: Space) -> ShelfVectors | None:
        entry_of_row = np.full(len(self._store.ids), -1, np.intp)
        entry_of_row[space.rows.values] = np.arange(len(space.rows.values))
        entries = entry_of_row[self._rows]
        places = (entries >= 0).nonzero()[0]
        return ShelfVectors(space, places, entries) if len(places) else None


def _hits(
    store: SegmentArrays, segments: NDArray[np.intp], place_of: Places, terms: list[int]
) -> Hits:
    """The postings of `terms`, with places for rows."""
    hits = store.hits(segments, terms)
    places = place_of.take(hits.rows)
    if places.min(initial=0) >= 0:
        return Hits(hits.bounds, places, hits.counts)
    seen = (places >= 0).nonzero()[0]
    return Hits(seen.searchsorted(hits.bounds), places.take(seen), hits.counts.take(seen))


def shelves_for(store: SegmentArrays, groups: frozenset[str]) -> list[IndexView]:
    allowed = np.zeros(len(store.labels), np.bool_)
    allowed[[store.labels[group] for group in groups if group in store.labels]] = True
    rows = (allowed[store.rows["group"]] & store.live.values).nonzero()[0]
    kinds = store.rows["kind"][rows]
    by_kind = {kind: rows[kinds == kind] for kind in Kind}
    return [IndexView(store, kind, rows) for kind, rows in by_kind.items() if len(rows)]
