"""What one caller may see: the filter that is applied before ranking, and the checks after it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from keepsake.core import Core
from keepsake.index.items import Kind
from keepsake.language import Relation
from keepsake.learning.reconcile import relation_to_earlier, topic_of
from keepsake.model import privacy
from keepsake.model.callers import Caller
from keepsake.model.levels import Level
from keepsake.model.lineage import Audience, Lineage
from keepsake.model.records import (
    Chat,
    Convention,
    Document,
    Memory,
    Message,
)
from keepsake.model.scopes import Place
from keepsake.recall.hits import Hit
from keepsake.storage.groupings import by_subject
from keepsake.storage.lineage import StoredRecords
from keepsake.storage.searchable import AccessGroup, parse_group


def lineage_for(core: Core, caller: Caller, open_chat: Sequence[Message] = ()) -> Lineage:
    levels = privacy.levels_in_reach(core.settings, caller.situation)
    audience = Audience(levels, caller.chat, caller.sources)
    return Lineage(StoredRecords(core.store, open_chat), audience)


class AccessFilter:
    """The index groups and memories that one caller may see. Make a new one after any change."""

    def __init__(self, core: Core, caller: Caller, kinds: frozenset[Kind]) -> None:
        self._core = core
        self._store = core.store
        self._caller = caller
        self.permissions = core.permissions(caller.situation)
        self._lineages: dict[Level, Lineage] = {}
        self._levels = in_reach = {
            key: level
            for key in self._store.index.groups()
            if (group := parse_group(key)).kind in kinds and (level := self._level_in_reach(group))
        }
        recalls = self.permissions.recalls
        self.allowed = frozenset(key for key, level in in_reach.items() if level in recalls)
        self.withheld = frozenset(in_reach.keys() - self.allowed)

    def withheld_at(self, levels: frozenset[Level]) -> frozenset[str]:
        return frozenset(key for key in self.withheld if self._levels[key] in levels)

    def in_reach(self, memory: Memory) -> bool:
        """Whether nothing but its level could keep a memory from this caller."""
        return (
            privacy.is_recallable(memory)
            and self._caller.place.sees(memory.place)
            and not (memory.expires_at and memory.has_expired(self._core.now()))
        )

    def sees(self, memory: Memory) -> bool:
        return memory.level in self.permissions.recalls and self.in_reach(memory)

    def sees_convention(self, convention: Convention) -> bool:
        return self.sees_texts_at(convention.level, convention.place)

    def sees_texts_at(self, level: Level, place: Place) -> bool:
        return level in self.permissions.recalls and self._caller.place.sees(place)

    def current(self, hits: Sequence[Hit]) -> list[Hit]:
        """Leave out what has expired or has been overtaken since it was indexed."""
        facts = [hit.record for hit in hits if isinstance(hit.record, Memory)]
        homes = {(fact.level, fact.place) for fact in facts}
        rivals = defaultdict(list)
        for fact in facts if len(homes) > 1 else ():
            rivals[_topic(fact)].append(fact)
        return [hit for hit in hits if self._is_current(hit, rivals)]

    def _is_current(self, hit: Hit, rivals: Mapping[str, list[Memory]]) -> bool:
        if isinstance(hit.record, Memory):
            return self.in_reach(hit.record) and not self._is_overtaken(hit.record, rivals)
        return not isinstance(hit.record, Message) or self._allows(hit.record)

    def _allows(self, turn: Message) -> bool:
        """Apply the lineage rule. A withheld turn above the caller is judged at its own level."""
        if turn.level not in self._lineages:
            raised = privacy.raised_to(self._caller.situation, turn.level)
            caller = (
                self._caller
                if turn.level in self.permissions.recalls
                else replace(self._caller, situation=raised)
            )
            self._lineages[turn.level] = lineage_for(self._core, caller)
        return self._lineages[turn.level].allows(turn)

    def _is_overtaken(self, memory: Memory, rivals: Mapping[str, list[Memory]]) -> bool:
        """Whether a newer memory of another level or scope repeats or contradicts this one."""
        same_subject = self._store.grouped(by_subject, Memory)[memory.subject]
        same_topic = rivals.get(_topic(memory), []) if rivals else []
        return any(
            not privacy.may_combine(memory, other)
            and other.last_said_at > memory.last_said_at
            and self.sees(other)
            and privacy.may_overrule(other, memory)
            and relation_to_earlier(other, memory) is not Relation.UNRELATED
            for other in (*same_subject, *same_topic)
        )

    def _level_in_reach(self, group: AccessGroup) -> Level | None:
        """A group's level, or None if it is out of this caller's scope."""
        caller = self._caller
        if group.place:
            return group.level if caller.place.sees(group.place) else None
        if document := self._store.get(Document, group.owner):
            picked = not document.workbench or document.id in caller.sources
            offered = picked and not document.paused and caller.place.sees(document.place)
            return document.level if offered else None
        chat = self._store.get(Chat, group.owner)
        if chat is None or chat.id == caller.chat or not caller.place.sees(chat.place):
            return None
        return group.level


def _topic(memory: Memory) -> str:
    return memory.subject or topic_of(memory.text)
