"""What one prompt finds for one caller, before anything is chosen."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
from msgspec import structs

from keepsake.index.items import Kind, Match, Query
from keepsake.index.scores import Rows
from keepsake.model.records import Memory
from keepsake.recall.access import AccessFilter
from keepsake.recall.hits import Hit, find_hit
from keepsake.recall.ranking import matches_in
from keepsake.storage.record_store import RecordStore

_CONSIDERED = {Kind.FACT: 48, Kind.PASSAGE: 12, Kind.TURN: 100}
"""How many of each kind are ranked: more than a budget has room for."""


class Retrieval:
    """Everything that it gives has passed the caller's filter and the lineage rule."""

    def __init__(self, store: RecordStore, access: AccessFilter, query: Query) -> None:
        self._store = store
        self._access = access
        self.views = {view.kind: view for view in store.index.views(access.allowed)}
        self.matches: dict[str, Match] = {}
        self.ranked: dict[Kind, list[Hit]] = {kind: [] for kind in Kind}
        for kind, view in self.views.items():
            matches = matches_in(view, replace(query, limit=_CONSIDERED[kind]))
            self.matches |= {match.id: match for match in matches if not match.is_repeat}
            self.ranked[kind] = self._hits({m.id: m.reasons for m in matches if not m.is_repeat})
        self._ranks = {text_id: rank for rank, text_id in enumerate(self.matches)}

    def best_confidences(self) -> dict[Kind, float]:
        return {
            kind: max(self.matches[hit.id].confidence for hit in hits)
            for kind, hits in self.ranked.items()
            if hits
        }

    def rows(self, kind: Kind) -> Rows:
        """Where the ranked texts stand in their view."""
        return np.array([self.matches[hit.id].row for hit in self.ranked[kind]], np.intp)

    def near_the_best(self, kind: Kind, margin: float, fewest: int) -> list[Hit]:
        """The hits within `margin` of the best one's merit, and at least `fewest`.

        A memory that the user kept out of About you goes only as a clear match.
        """
        ranked = [(hit, self.matches[hit.id]) for hit in self.ranked[kind]]
        return [
            hit
            for rank, (hit, match) in enumerate(ranked)
            if rank < fewest or match.merit >= ranked[0][1].merit - margin
            if match.relevant
            or not (isinstance(hit.record, Memory) and hit.record.kept_out_of_core)
        ]

    def by_rank(self, reasons: Iterable[tuple[str, str]]) -> list[Hit]:
        """Texts by id, each with why it goes. Those that also matched come first."""
        hits = self._hits({text_id: (reason,) for text_id, reason in reasons})
        return sorted(hits, key=lambda hit: self._ranks.get(hit.id, len(self._ranks)))

    def _hits(self, reasons: Mapping[str, tuple[str, ...]]) -> list[Hit]:
        hits = []
        for text_id, why in reasons.items():
            if hit := find_hit(self._store, text_id):
                match = self.matches.get(text_id)
                hits.append(structs.replace(hit, score=match.score if match else 0, reasons=why))
        return self._access.current(hits)
