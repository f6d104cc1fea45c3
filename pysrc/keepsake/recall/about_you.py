"""Who the user is, and the people in their life. Both are views of memories, made for a caller."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from keepsake.core import Core
from keepsake.index.scores import highest
from keepsake.index.view import IndexView
from keepsake.language import (
    People,
    synonyms_of,
)
from keepsake.model import privacy
from keepsake.model.callers import Caller
from keepsake.model.records import DEFAULT_IMPORTANCE, Memory, Topic
from keepsake.recall.access import AccessFilter
from keepsake.recall.hits import Hit, hit_of_memory
from keepsake.recall.searching import FACTS, Recalling
from keepsake.recall.topics import CORE, LABELS, topics_in
from keepsake.storage.record_store import RecordStore
from keepsake.storage.views import Views

_LINES = {Topic.IDENTITY: 2, Topic.HOME: 1, Topic.PEOPLE: 3, Topic.WORK: 2}
_CORE_FROM = 0.3
_PER_IMPORTANCE_POINT = 0.05
_MAY_BE_HEALTH = 0.15
_LIKELY_TOPIC = 0.5
# Both are read again after each change, which must stay quick in a large vault.
_MOST_READ_FOR_CORE = 100
_MOST_READ_FOR_NAMES = 1000
_LONGEST_LINE = 200


@dataclass(frozen=True)
class CoreLine:
    memory: Memory
    topic: Topic
    person: str
    """The name of whom it tells, or nothing for the user."""

    @property
    def hit(self) -> Hit:
        return hit_of_memory(self.memory)


@dataclass(frozen=True)
class Person:
    name: str
    relation: str
    """In the memory's own word, such as "sister". Empty if none tells it."""
    memories: list[Memory]
    """Latest first."""


class AboutYou:
    def __init__(self, core: Core, recalling: Recalling) -> None:
        self._store = core.store
        self._recalling = recalling

    def lines(self, caller: Caller) -> list[CoreLine]:
        """What goes with this caller's personal prompts, in the order of the topics."""
        access = self._recalling.access(caller, FACTS)
        views = self._store.index.views(access.allowed)
        return core_lines(self._store, access, views[0]) if views else []

    def kept_out(self, caller: Caller) -> list[Memory]:
        return self._visible(caller, self._store.grouped(_by_choice, Memory)["kept out"])

    def pinned(self, caller: Caller) -> list[Memory]:
        return self._visible(caller, self._store.grouped(_by_choice, Memory)["pinned"])

    async def keep_out(self, memory_id: str, *, is_kept_out: bool = True) -> None:
        """Leave a memory out of About you. It is still sent where it matches."""
        await self._store.update(Memory, memory_id, kept_out_of_core=is_kept_out)

    def names(self, caller: Caller) -> dict[str, str]:
        """The people and pets that the latest memories name, each with any relation told."""
        relations: dict[str, str] = {}
        latest = self._store.all(Memory)[-_MOST_READ_FOR_NAMES:]
        for memory in self._visible(caller, filter(_people_of, latest)):
            for name, relation in _people_of(memory).items():
                relations[name] = relations.get(name) or relation
        return relations

    def person(self, caller: Caller, name: str) -> Person:
        """The memories that name somebody, or say "sister" where there is only one."""
        names = self.names(caller)
        relation = names.get(name, "")
        alike = synonyms_of(relation) if relation else ()
        is_the_only = sum(each in alike for each in names.values()) == 1

        def tells_of_them(text: str) -> bool:
            return People(text).include(name) or (
                is_the_only and not set(alike).isdisjoint(People(text).relations)
            )

        telling = (each for each in self._store.all(Memory) if tells_of_them(each.text))
        return Person(name, relation, self._visible(caller, telling))

    def _visible(self, caller: Caller, memories: Iterable[Memory]) -> list[Memory]:
        access = self._recalling.access(caller, FACTS)
        visible = filter(access.sees, memories)
        return sorted(visible, key=lambda each: each.last_said_at, reverse=True)


def core_lines(store: RecordStore, access: AccessFilter, facts: IndexView) -> list[CoreLine]:
    """Pinned memories are left out, as they go with every prompt anyway."""
    # The candidates hold until a memory or the caller's view changes. Expiry is checked anew.
    ranked = store.view(_candidate_views, Memory).get(
        _core_candidates, lambda: _core_candidates(store, facts), facts
    )
    lines: dict[Topic, list[CoreLine]] = defaultdict(list)
    current = {hit.id for hit in access.current([hit for hit, _, _ in ranked])}
    for _, topic, memory in ranked:
        if memory.id in current and len(lines[topic]) < _LINES[topic]:
            person = next(iter(_people_of(memory)), "") if topic is Topic.PEOPLE else ""
            lines[topic].append(CoreLine(memory, topic, person))
    return [line for topic in _LINES for line in lines[topic]]


def _candidate_views(_: object) -> Views:
    return Views()


def _core_candidates(store: RecordStore, facts: IndexView) -> list[tuple[Hit, Topic, Memory]]:
    """The memories that may go into About you, best first."""
    table, found = topics_in(facts), {}
    rows = table.likely(CORE, _CORE_FROM / 2)
    importance = facts.records(rows)["importance"].astype(np.float32) - DEFAULT_IMPORTANCE
    worths = table.chance(CORE, rows) + _PER_IMPORTANCE_POINT * importance
    is_fit = (worths >= _CORE_FROM) & (table.chance(Topic.HEALTH, rows) < _MAY_BE_HEALTH)
    best = highest(worths * is_fit, _MOST_READ_FOR_CORE)
    rows, worths = rows[best], worths[best]
    for row, worth, values in zip(rows, worths.tolist(), table.at(rows).tolist(), strict=True):
        chances, memory = dict(zip(LABELS, values, strict=True)), store.get(Memory, facts.id(row))
        if memory and _may_be_core(memory) and (topic := _core_topic(memory, chances)):
            found[memory.id] = (worth, topic, memory)
    ranked = sorted(found.values(), key=lambda each: (each[0], each[2].id), reverse=True)
    return [(hit_of_memory(memory), topic, memory) for _, topic, memory in ranked]


def _core_topic(memory: Memory, chances: Mapping[str, float]) -> Topic | None:
    """The topic under which a memory is listed, if any. Of people, only the household is."""
    is_at_home = People(memory.text).share_a_household
    topics = [each for each in Topic if each is not Topic.PEOPLE or is_at_home]
    likeliest = max(topics, key=chances.__getitem__)
    topic = memory.topic or (likeliest if chances[likeliest] >= _LIKELY_TOPIC else None)
    return topic if topic in topics and topic in _LINES else None


def _by_choice(memory: Memory) -> list[str]:
    return ["pinned"] if memory.pinned else ["kept out"] if memory.kept_out_of_core else []


def _may_be_core(memory: Memory) -> bool:
    is_sent_otherwise = privacy.is_standing(memory) or privacy.is_instruction(memory)
    return not (memory.kept_out_of_core or is_sent_otherwise or len(memory.text) > _LONGEST_LINE)


def _people_of(memory: Memory) -> Mapping[str, str]:
    return _people_in(memory.text, memory.topic)


@lru_cache(maxsize=2 * _MOST_READ_FOR_NAMES)
def _people_in(text: str, topic: Topic | None) -> Mapping[str, str]:
    people = People(text).by_name
    if topic is Topic.PEOPLE and (name := People(text).subject):
        return {name: "", **people}
    return people
