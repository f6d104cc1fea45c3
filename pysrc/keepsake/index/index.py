"""One organization's loaded segments, and searching them."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from keepsake.index.arrays import SegmentArrays
from keepsake.index.items import Match, Query
from keepsake.index.scores import highest
from keepsake.index.segment import Segment
from keepsake.index.view import IndexView, shelves_for
from keepsake.index.words import Words
from keepsake.recall.followup import LONGEST_QUERY
from keepsake.recall.ranking import rank
from keepsake.recall.speakers import in_first_person

_MOST_READERS = 8
"""Sets of groups whose shelves are kept: a chat uses up to four."""
_TOLERATED_DEAD_ROWS = 4_096


@dataclass(frozen=True, slots=True)
class _Entry:
    segment: Segment
    number: int
    groups: frozenset[str]


class Index:
    def __init__(self) -> None:
        self._store = SegmentArrays()
        self._entries: dict[str, _Entry] = {}
        self._groups: Counter[str] = Counter()
        self._shelves: dict[frozenset[str], list[IndexView]] = {}

    def expect(self, segments: Sequence[Segment]) -> None:
        """Announce segments that are about to be put."""
        self._store.expect(segments)

    def put(self, name: str, segment: Segment) -> None:
        """Add a segment, or replace the one of that name."""
        self.drop(name)
        labels = np.bincount(segment.rows["group"].astype(np.intp)).nonzero()[0].tolist()
        groups = frozenset(segment.labels[label] for label in labels)
        self._entries[name] = _Entry(segment, self._store.add(segment), groups)
        self._groups.update(groups)
        self._forget_shelves(groups)

    def drop(self, name: str) -> None:
        entry = self._entries.pop(name, None)
        if entry is None:
            return
        self._store.retire(entry.number)
        self._groups.subtract(entry.groups)
        self._forget_shelves(entry.groups)
        if self._store.dead_rows > max(len(self._store.ids) // 2, _TOLERATED_DEAD_ROWS):
            self._compact()

    def groups(self) -> Collection[str]:
        return frozenset(+self._groups)

    def lacks(self, model: str, dimensions: int, groups: frozenset[str]) -> bool:
        """Whether any row of these groups has no vector of this model and size."""
        return any(shelf.lacks(model, dimensions) for shelf in self._shelves_for(groups))

    def search(self, query: Query) -> list[Match]:
        """The best matches first. Rows outside the query's groups influence nothing."""
        return rank(self._shelves_for(query.groups), query)

    def keyword_search(self, text: str, groups: frozenset[str], limit: int) -> list[str]:
        """The ids of the rows of these groups that best match the text's words, best first."""
        found: list[tuple[float, str]] = []
        for view in self._shelves_for(groups):
            scores = Words(view, text).scores
            found += ((-scores.item(row), view.id(row)) for row in highest(scores, limit).tolist())
        return [row_id for _, row_id in sorted(found)[:limit]]

    def wording(self, text: str, groups: frozenset[str]) -> str:
        """What to embed for a search of conversations: the question as its subject would put it."""
        shelves = self._shelves_for(groups)
        speakers = [name for shelf in shelves for name in shelf.speakers]
        return in_first_person(text[:LONGEST_QUERY], speakers)

    def _shelves_for(self, groups: frozenset[str]) -> list[IndexView]:
        shelves = self._shelves.pop(groups, None)
        if shelves is None:
            shelves = shelves_for(self._store, groups)
        self._shelves[groups] = shelves
        if len(self._shelves) > _MOST_READERS:
            del self._shelves[next(iter(self._shelves))]
        return shelves

    def _forget_shelves(self, changed: frozenset[str]) -> None:
        for groups in [groups for groups in self._shelves if not groups.isdisjoint(changed)]:
            del self._shelves[groups]

    def _compact(self) -> None:
        """Copy the live segments. As many rows died first, which pays for it."""
        self._store = SegmentArrays()
        self._shelves.clear()
        self.expect([entry.segment for entry in self._entries.values()])
        for name, entry in self._entries.items():
            self._entries[name] = _Entry(
                entry.segment, self._store.add(entry.segment), entry.groups
            )
