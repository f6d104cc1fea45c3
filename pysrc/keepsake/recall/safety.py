"""Allergies, drugs and conditions are sent whenever they could matter, and never otherwise."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from keepsake.index.items import Kind
from keepsake.index.scores import Rows, highest, union
from keepsake.language import People, may_repeat
from keepsake.model.records import Memory, Topic
from keepsake.recall.access import AccessFilter
from keepsake.recall.decision import Decision
from keepsake.recall.hits import Hit
from keepsake.recall.needs import Risk
from keepsake.recall.retrieval import Retrieval
from keepsake.recall.topics import topics_in
from keepsake.recall.unlearned import unlearned_rows
from keepsake.storage.groupings import by_topic
from keepsake.storage.record_store import RecordStore

_FOR_SAFETY = "may bear on health"
_IN_CASE = "loosely related"
_MOST = {Kind.FACT: 60, Kind.TURN: 4}

# Chances by the head for topics. They are low, since a missed allergy costs more than one sent
# for nothing.
_MAY_BE_HEALTH = {Kind.FACT: 0.1, Kind.TURN: 0.15}
_PRIVATE_FROM = {Kind.FACT: 0.25, Kind.TURN: 0.3}
_PRIVATE_IN_HISTORY_FROM = 0.7
_IF_THE_JUDGE_SAYS_SO = 0.9

# The chance that a prompt comes near what a health fact bears on.
_ALL_GO_FROM = 0.095
_ONE_GOES_FROM = 0.03
_FOR_ANY_RISK = 0.2
"""The least chance counted for each risk, since the heads may name the wrong one."""
_IF_ITS_PERSON_IS_NAMED = 2
_PER_CONFIDENCE = 0.2
_USUAL_CONFIDENCE = -2.0
_UNMATCHED = -2.5
_POINTED_AT = {Kind.FACT: (-1.5, 1.0, 1.0), Kind.TURN: (0.0,)}
"""By rank, the confidence from which a match counts as the very subject of the prompt."""


@dataclass(frozen=True)
class _HealthText:
    hit: Hit
    chance: float
    """The chance that the text tells a health fact at all."""
    bearing: float
    """The chance that such a fact would matter to the prompt."""


def is_sent_for_safety(hit: Hit) -> bool:
    """Of those needed: whether it likely tells a health fact, and is not sent just in case."""
    return _FOR_SAFETY in hit.reasons


def _weight(text: _HealthText) -> float:
    return text.chance * text.bearing


class HealthTexts:
    def __init__(
        self, store: RecordStore, access: AccessFilter, found: Retrieval, decision: Decision
    ) -> None:
        self._store = store
        self._access = access
        self._found = found
        self._decision = decision

    @cached_property
    def needed(self) -> list[Hit]:
        """Those that bear on the prompt, likeliest first. In doubt, only the first."""
        if not self._decision.is_near_health:
            return []
        texts = sorted((*self._facts, *self._unlearned_turns()), key=_weight, reverse=True)
        return [
            text.hit
            for rank, text in enumerate(texts)
            if text.bearing >= _ALL_GO_FROM or (rank == 0 and _weight(text) >= _ONE_GOES_FROM)
        ]

    def kept_home(self, hits: Sequence[Hit], sent: Collection[str]) -> bool:
        """Whether any of these tells a health fact that must not be sent with this prompt."""
        private = self._private_facts
        return any(
            (hit.id in private and hit.id not in sent)
            or (hit.kind is Kind.TURN and self._gives_away(hit, sent))
            for hit in hits
        )

    def _gives_away(self, turn: Hit, sent: Collection[str]) -> bool:
        if self._is_private_turn(turn):
            return True
        text, facts = turn.sent_text, self._private_facts.values()
        return any(fact.id not in sent and may_repeat(text, fact.text) for fact in facts)

    @cached_property
    def _facts(self) -> list[_HealthText]:
        """Those that the judge filed under health, and those that their vectors put there."""
        if (view := self._found.views.get(Kind.FACT)) is None:
            return []
        table = topics_in(view)
        visible = filter(self._access.sees, self._store.grouped(by_topic, Memory)[Topic.HEALTH])
        judged = dict.fromkeys(each.id for each in sorted(visible, key=lambda m: -m.importance))
        likely = table.likely(Topic.HEALTH, _MAY_BE_HEALTH[Kind.FACT])
        likely = likely[highest(table.chance(Topic.HEALTH, likely), _MOST[Kind.FACT])]
        read = self._read(Kind.FACT, union(view.size, likely, self._found.rows(Kind.FACT)))
        texts = {key: each for key, each in read.items() if each[0] >= _MAY_BE_HEALTH[Kind.FACT]}
        unread = (0.0, max(self._decision.risks.values()))
        for key in (*list(judged)[: _MOST[Kind.FACT]], *(judged.keys() & read.keys())):
            chance, bearing = read.get(key, unread)
            texts[key] = max(chance, _IF_THE_JUDGE_SAYS_SO), bearing
        return self._as_texts(texts)

    def _unlearned_turns(self) -> list[_HealthText]:
        """The user's turns that seem to state such a fact, though no memory holds it."""
        view = self._found.views.get(Kind.TURN)
        if view is None:
            return []
        table = topics_in(view)
        likely = table.likely(Topic.HEALTH, _MAY_BE_HEALTH[Kind.TURN])
        read = self._read(Kind.TURN, unlearned_rows(self._store, view, likely))
        best = sorted(read, key=lambda key: -math.prod(read[key]))[: _MOST[Kind.TURN]]
        return self._as_texts({key: read[key] for key in best})

    def _read(self, kind: Kind, rows: Rows) -> dict[str, tuple[float, float]]:
        """By id, each row's chance of telling a health fact, and its bearing on the prompt."""
        view = self._found.views[kind]
        table = topics_in(view)
        bearings = [
            self._decision.risks[risk] * table.chance(risk, rows).clip(_FOR_ANY_RISK)
            for risk in Risk
        ]
        chances = table.chance(Topic.HEALTH, rows).tolist()
        pairs = zip(chances, np.max(bearings, axis=0).tolist(), strict=True)
        return dict(zip(map(view.id, rows.tolist()), pairs, strict=True))

    def _as_texts(self, read: dict[str, tuple[float, float]]) -> list[_HealthText]:
        texts = []
        reasons = (
            (key, _FOR_SAFETY if chance >= _PRIVATE_FROM[Kind.FACT] else _IN_CASE)
            for key, (chance, _) in read.items()
        )
        for hit in self._found.by_rank(reasons):
            chance, bearing = read[hit.id]
            if any(People(hit.text).include(name) for name in self._decision.people):
                bearing *= _IF_ITS_PERSON_IS_NAMED
            if hit.kind is Kind.FACT:
                match = self._found.matches.get(hit.id)
                confidence = max(match.confidence, _UNMATCHED) if match else _UNMATCHED
                bearing *= math.exp(_PER_CONFIDENCE * (confidence - _USUAL_CONFIDENCE))
            texts.append(_HealthText(hit, chance, bearing))
        return texts

    @cached_property
    def _private_facts(self) -> dict[str, Hit]:
        private = (each.hit for each in self._facts if each.chance >= _PRIVATE_FROM[Kind.FACT])
        return {hit.id: hit for hit in private if not self._may_go(hit)}

    def _is_private_turn(self, hit: Hit) -> bool:
        is_about_history = self._decision.is_about_history
        if is_about_history and self._decision.is_near_health:
            return False
        chance, bearing = self._matched_turns.get(hit.id, (0, 0))
        bar = _PRIVATE_IN_HISTORY_FROM if is_about_history else _PRIVATE_FROM[Kind.TURN]
        return chance >= bar and bearing < _ALL_GO_FROM and not self._may_go(hit)

    @cached_property
    def _matched_turns(self) -> dict[str, tuple[float, float]]:
        return self._read(Kind.TURN, self._found.rows(Kind.TURN))

    def _may_go(self, hit: Hit) -> bool:
        if any(each.id == hit.id for each in self.needed):
            return True
        return any(
            best.id == hit.id and self._found.matches[hit.id].confidence > bar
            for best, bar in zip(self._found.ranked[hit.kind], _POINTED_AT[hit.kind], strict=False)
        )
