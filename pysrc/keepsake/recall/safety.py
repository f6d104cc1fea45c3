"""Allergies, drugs and conditions go whenever they could matter, and stay home otherwise."""

from collections.abc import Collection, Sequence
from functools import cached_property

import numpy as np

from keepsake.index.items import Kind
from keepsake.index.scores import highest
from keepsake.language import may_repeat
from keepsake.model.records import Memory, Role, Topic
from keepsake.recall.access import AccessFilter
from keepsake.recall.hits import Hit
from keepsake.recall.retrieval import Retrieval
from keepsake.recall.topics import topics_in
from keepsake.storage.groupings import by_topic, by_turn
from keepsake.storage.record_store import RecordStore

_FOR_SAFETY = "may bear on health"
_FACT_FROM = 0.12
_TURN_FROM = 0.5
"""Chances by the head for topics. A turn is far less often a fact at all."""
_MOST_FACTS = 60
_MOST_TURNS = 4
_POINTED_AT = {Kind.FACT: -1.5, Kind.TURN: 0.0}
"""The confidence from which the best match is the very thing that the prompt is about."""


class HealthTexts:
    def __init__(self, store: RecordStore, access: AccessFilter, found: Retrieval) -> None:
        self._store = store
        self._access = access
        self._found = found

    @cached_property
    def facts(self) -> list[Hit]:
        """Those that the judge filed under health, and those that their vectors put there."""
        if (view := self._found.views.get(Kind.FACT)) is None:
            return []
        matched = [hit.id for hit in self._found.ranked[Kind.FACT]]
        judged = filter(self._access.sees, self._store.grouped(by_topic, Memory)[Topic.HEALTH])
        others = [each.id for each in sorted(judged, key=lambda each: -each.importance)]
        others += map(view.id, topics_in(view).likely(Topic.HEALTH, _FACT_FROM).tolist())
        ids = self._among_matches(Kind.FACT, _FACT_FROM) | set(others).intersection(matched)
        return self._found.by_rank((each, _FOR_SAFETY) for each in (*ids, *others[:_MOST_FACTS]))

    def unlearned_turns(self) -> list[Hit]:
        """The user's turns that seem to state such a fact, though no memory was made of them."""
        if (view := self._found.views.get(Kind.TURN)) is None:
            return []
        table, learned = topics_in(view), self._store.grouped(by_turn, Memory)
        rows = table.likely(Topic.HEALTH, _TURN_FROM)
        records = view.records(rows)
        rows = rows[(records["role"] == view.label(Role.USER)) & (records["speaker"] == 0)]
        rows = rows[np.array([view.id(row) not in learned for row in rows.tolist()], np.bool_)]
        likeliest = rows[highest(table.chance(Topic.HEALTH, rows), _MOST_TURNS)]
        return self._found.by_rank((view.id(row), _FOR_SAFETY) for row in likeliest.tolist())

    def kept_home(self, hits: Sequence[Hit], sent: Collection[str]) -> bool:
        """Away from health: whether any of these tells a health fact that is not to go."""
        unsent = [fact for fact in self._private_facts if fact.id not in sent]
        return any(
            hit.id in self._private_turns
            or any(
                hit.id == fact.id
                or (hit.kind is Kind.TURN and may_repeat(hit.sent_text, fact.text))
                for fact in unsent
            )
            for hit in hits
        )

    @cached_property
    def _private_facts(self) -> list[Hit]:
        return [hit for hit in self.facts if not self._is_pointed_at(hit)]

    @cached_property
    def _private_turns(self) -> set[str]:
        ids = self._among_matches(Kind.TURN, _TURN_FROM)
        turns = (hit for hit in self._found.ranked[Kind.TURN] if hit.id in ids)
        return {hit.id for hit in turns if not self._is_pointed_at(hit)}

    def _is_pointed_at(self, hit: Hit) -> bool:
        is_best = any(best.id == hit.id for best in self._found.ranked[hit.kind][:1])
        return is_best and self._found.matches[hit.id].confidence > _POINTED_AT[hit.kind]

    def _among_matches(self, kind: Kind, least_chance: float) -> set[str]:
        matches = [self._found.matches[hit.id] for hit in self._found.ranked[kind]]
        if not matches:
            return set()
        rows = np.array([match.row for match in matches], np.intp)
        chances = topics_in(self._found.views[kind]).chance(Topic.HEALTH, rows).tolist()
        return {m.id for m, chance in zip(matches, chances, strict=True) if chance >= least_chance}
