"""One organization's loaded segments, and the views of them that callers may see."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from keepsake.index.arrays import SegmentArrays
from keepsake.index.scores import highest
from keepsake.index.segment import Segment
from keepsake.index.view import IndexView, views_for
from keepsake.index.words import Words
from keepsake.ports import Vectors

_MOST_GROUP_SETS = 8
"""Sets of groups whose views are kept: a chat uses up to four."""
_TOLERATED_DEAD_ROWS = 4_096


@dataclass(frozen=True, slots=True)
class _LoadedSegment:
    segment: Segment
    number: int
    groups: frozenset[str]


class Index:
    def __init__(self) -> None:
        self._arrays = SegmentArrays()
        self._entries: dict[str, _LoadedSegment] = {}
        self._groups: Counter[str] = Counter()
        self._views: dict[frozenset[str], list[IndexView]] = {}

    def expect(self, segments: Sequence[Segment]) -> None:
        """Reserve room for segments that are about to be put."""
        self._arrays.expect(segments)

    def put(self, name: str, segment: Segment) -> None:
        """Add a segment, or replace the one of that name."""
        self.drop(name)
        labels = np.bincount(segment.rows["group"].astype(np.intp)).nonzero()[0].tolist()
        groups = frozenset(segment.labels[label] for label in labels)
        self._entries[name] = _LoadedSegment(segment, self._arrays.add(segment), groups)
        self._groups.update(groups)
        self._forget_views(groups)

    def drop(self, name: str) -> None:
        entry = self._entries.pop(name, None)
        if entry is None:
            return
        self._arrays.retire(entry.number)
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
        views = self._views.pop(groups, None)
        if views is None:
            views = views_for(self._arrays, groups)
        self._views[groups] = views
        if len(self._views) > _MOST_GROUP_SETS:
            del self._views[next(iter(self._views))]
        return views

    def _forget_views(self, changed: frozenset[str]) -> None:
        for groups in [groups for groups in self._views if not groups.isdisjoint(changed)]:
            del self._views[groups]

    def _compact(self) -> None:
        """Copy the live segments. This is amortised: it runs only when most rows are dead."""
        self._arrays = SegmentArrays()
        self._views.clear()
        self.expect([entry.segment for entry in self._entries.values()])
        for name, entry in self._entries.items():
            self._entries[name] = _LoadedSegment(
                entry.segment, self._arrays.add(entry.segment), entry.groups
            )
