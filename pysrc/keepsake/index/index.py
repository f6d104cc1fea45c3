"""One organization's loaded segments, and the views of them that callers may see."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from keepsake.index.arrays import SegmentArrays
from keepsake.index.items import Kind
from keepsake.index.scores import highest
from keepsake.index.segment import Segment
from keepsake.index.view import IndexView, view_of
from keepsake.index.words import Words
from keepsake.ports import Vectors

_MOST_GROUP_SETS = 8
"""Sets of groups whose views are kept: a chat uses up to four."""
_TOLERATED_DEAD_ROWS = 4_096


@dataclass(frozen=True, slots=True)
class _LoadedSegment:
    segment: Segment
    groups: frozenset[str]


class Index:
    def __init__(self) -> None:
        self._arrays = SegmentArrays()
        self._entries: dict[str, _LoadedSegment] = {}
        self._waiting: dict[str, Segment] = {}
        self._numbers: dict[str, int] = {}
        """Of the segments that are in the arrays."""
        self._groups: Counter[str] = Counter()
        self._kinds: dict[Kind, set[str]] = {kind: set() for kind in Kind}
        """The groups that have had rows of each kind."""
        self._views: dict[Kind, dict[frozenset[str], IndexView | None]] = {k: {} for k in Kind}

    def prepare(self) -> None:
        """Copy new segments into the arrays. This waits for a search: a batch costs far less."""
        if self._waiting:
            numbers = self._arrays.add(list(self._waiting.values()))
            self._numbers.update(zip(self._waiting, numbers, strict=True))
            self._waiting.clear()

    def put(self, name: str, segment: Segment) -> None:
        """Add a segment, or replace the one of that name."""
        if name in self._entries and self._entries[name].segment is segment:
            return
        self.drop(name)
        pairs = set(zip(segment.rows["kind"].tolist(), segment.rows["group"].tolist(), strict=True))
        for kind, label in pairs:
            self._kinds[kind].add(segment.labels[label])
        groups = frozenset(segment.labels[label] for _, label in pairs)
        self._entries[name] = _LoadedSegment(segment, groups)
        self._waiting[name] = segment
        self._groups.update(groups)
        self._forget_views(groups)

    def drop(self, name: str) -> None:
        entry = self._entries.pop(name, None)
        if entry is None:
            return
        if self._waiting.pop(name, None) is None:
            self._arrays.retire(self._numbers.pop(name))
        self._groups.subtract(entry.groups)
        self._forget_views(entry.groups)
        if self._arrays.dead_rows > max(len(self._arrays.ids) // 2, _TOLERATED_DEAD_ROWS):
            self._compact()

    def groups(self) -> Collection[str]:
        return frozenset(+self._groups)

    def lacks(self, model: str, dimensions: int, groups: frozenset[str]) -> bool:
        """Whether any row of these groups has no vector of this model and size."""
        return any(view.lacks(model, dimensions) for view in self.views(groups))

    def keyword_search(self, text: str, groups: frozenset[str], limit: int) -> list[str]:
        """The ids of the rows of these groups that best match the text's words, best first."""
        found: list[tuple[float, str]] = []
        for view in self.views(groups):
            scores = Words(view, text).scores
            found += ((-scores.item(row), view.id(row)) for row in highest(scores, limit).tolist())
        return [row_id for _, row_id in sorted(found)[:limit]]

    def vector_search(
        self, model: str, vector: Vectors, groups: frozenset[str], limit: int
    ) -> list[str]:
        """The ids of the rows of these groups that lie nearest to a unit vector, nearest first."""
        found: list[tuple[float, str]] = []
        for view in self.views(groups):
            if held := view.vectors(model, len(vector)):
                rows = held.shortlist(vector, limit)
                cosines = held.cosines(rows, vector)
                found += (
                    (-cosines.item(at), view.id(rows.item(at)))
                    for at in np.argsort(-cosines)[:limit]
                )
        return [row_id for _, row_id in sorted(found)[:limit]]

    def views(self, groups: frozenset[str]) -> list[IndexView]:
        """One view for each kind of row in these groups."""
        self.prepare()
        views = (self._view(kind, groups & known) for kind, known in self._kinds.items())
        return [view for view in views if view]

    def _view(self, kind: Kind, groups: frozenset[str]) -> IndexView | None:
        """Each kind is kept apart, so that a new turn leaves the views of the others standing."""
        if not groups:
            return None
        kept = self._views[kind]
        view = kept.pop(groups) if groups in kept else view_of(self._arrays, kind, groups)
        kept[groups] = view
        if len(kept) > _MOST_GROUP_SETS:
            del kept[next(iter(kept))]
        return view

    def _forget_views(self, changed: frozenset[str]) -> None:
        for kept in self._views.values():
            for groups in [groups for groups in kept if not groups.isdisjoint(changed)]:
                del kept[groups]

    def _compact(self) -> None:
        """Copy the live segments. This is amortised: it runs only when most rows are dead."""
        self._arrays = SegmentArrays()
        self._views = {kind: {} for kind in Kind}
        self._numbers.clear()
        self._waiting = {name: entry.segment for name, entry in self._entries.items()}
