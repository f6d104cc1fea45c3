"""Fitting new memories in among the old: a repeat strengthens, a contradiction supersedes."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto
from itertools import islice

from msgspec import structs

from keepsake.core import Core
from keepsake.learning.reconcile import (
    Relation,
    relation_to_earlier,
    says_more,
    subject_of,
    topic_of,
)
from keepsake.model import privacy
from keepsake.model.records import MAX_IMPORTANCE, Memory, Origin, State
from keepsake.storage.change import Change
from keepsake.storage.groupings import by_subject
from keepsake.storage.searchable import AccessGroup

_KEYWORD_CANDIDATES = 30
_ALWAYS_SEARCHED_FOR = 50
# A search for one new memory costs about as much as reading this many stored ones.
_READINGS_PER_SEARCH = 60


class AdmissionResult(Enum):
    ADDED = auto()
    REPEATED = auto()
    OUTDATED = auto()
    """A later statement contradicts it, so it went straight into that one's history."""


@dataclass(frozen=True)
class Admitted:
    memory: Memory
    result: AdmissionResult


class Admission:
    """Lives as long as one change."""

    def __init__(self, core: Core, change: Change, *, expected: int = 1) -> None:
        self._core = core
        self._change = change
        self._ids_by_key: dict[str, list[str]] = defaultdict(list)
        affordable = core.store.count(Memory) // _READINGS_PER_SEARCH
        self._searches = expected <= max(_ALWAYS_SEARCHED_FOR, affordable)
        for memory in () if self._searches else core.store.all(Memory):
            if memory.state is not State.QUARANTINED:
                self._ids_by_key[self._key(memory)].append(memory.id)

    def admit(self, memory: Memory) -> Admitted:
        """Store a memory that is live, or one that awaits approval and so may alter no other."""
        memory = structs.replace(memory, subject=subject_of(memory.text))
        related = [(old, relation_to_earlier(memory, old)) for old in self._candidates(memory)]
        repeated = [old for old, how in related if how is Relation.REPEAT]
        contradicted = [old for old, how in related if how is Relation.CONTRADICTION]
        if memory.state is not State.LIVE:
            if repeated and repeated[0].state is memory.state and memory.source.turn:
                # This turn too must be withheld while the memory waits, and go if it is rejected.
                repeats = (*repeated[0].repeats, memory.source)
                return Admitted(
                    self._change.update(repeated[0], repeats=repeats), AdmissionResult.REPEATED
                )
            if repeated:
                return Admitted(repeated[0], AdmissionResult.REPEATED)
            return Admitted(self._put(memory), AdmissionResult.ADDED)
        later = [old for old in contradicted if old.last_said_at > memory.last_said_at]
        if later:
            outdated = structs.replace(memory, state=State.SUPERSEDED, superseded_by=later[0].id)
            return Admitted(self._put(outdated), AdmissionResult.OUTDATED)
        if repeated:
            admitted = Admitted(self._strengthen(repeated[0], memory), AdmissionResult.REPEATED)
        else:
            pinned = memory.pinned or any(old.pinned for old in contradicted)
            admitted = Admitted(
                self._put(structs.replace(memory, pinned=pinned)), AdmissionResult.ADDED
            )
        for old in contradicted:
            self._change.update(old, state=State.SUPERSEDED, superseded_by=admitted.memory.id)
        return admitted

    def may_overrule(self, memory: Memory) -> bool:
        """Whether a memory may supersede, unasked, all that it contradicts."""
        memory = structs.replace(memory, subject=subject_of(memory.text))
        return not any(
            relation_to_earlier(memory, old) is Relation.CONTRADICTION
            for old in self._candidates(memory)
            if not privacy.may_overrule(memory, old)
        )

    def _candidates(self, memory: Memory) -> list[Memory]:
        now = self._core.now()
        similar = [*self._same_key(memory), *self._similar(memory)] if self._searches else []
        ids = dict.fromkeys([*self._ids_by_key[self._key(memory)], *similar])
        return [
            old
            for old_id in ids
            if (old := self._change.get(Memory, old_id))
            and old.id != memory.id
            and old.state in (State.LIVE, memory.state)
            and not old.has_expired(now)
            and privacy.may_combine(memory, old)
        ]

    def _same_key(self, memory: Memory) -> list[str]:
        store, text = self._core.store, memory.text
        if memory.subject:
            return [each.id for each in store.grouped(by_subject, Memory)[memory.subject]]
        # Grouping by text would hold a group for every memory, to spare two milliseconds.
        return [each.id for each in store.all(Memory) if each.text == text]

    def _similar(self, memory: Memory) -> list[str]:
        groups = frozenset({AccessGroup.of_memory(memory).key})
        indexed = self._core.store.index.keyword_search(memory.text, groups, _KEYWORD_CANDIDATES)
        unindexed = islice(reversed(self._change.entries), _KEYWORD_CANDIDATES)
        return [*indexed, *unindexed]

    def _key(self, memory: Memory) -> str:
        return memory.subject or topic_of(memory.text)

    def _put(self, memory: Memory) -> Memory:
        self._ids_by_key[self._key(memory)].append(memory.id)
        return self._change.put(memory)

    def _strengthen(self, old: Memory, new: Memory) -> Memory:
        if self._change.get(Memory, new.id):
            # It was waiting under its own id, and the older memory now stands for it.
            self._change.delete(new.id)
        return self._put(absorbed(old, new, self._core.now()))


def absorbed(kept: Memory, repeat: Memory, now: datetime) -> Memory:
    """A memory, strengthened by another that says the same."""
    # No file or agent may turn the user's memory into an instruction, or put words into one.
    is_own = not privacy.is_foreign(repeat)
    turns = (source for source in (repeat.source, *repeat.repeats) if source.turn)
    ends = kept.expires_at and repeat.expires_at and max(kept.expires_at, repeat.expires_at)
    stronger = structs.replace(
        kept,
        importance=min(max(kept.importance + 1, repeat.importance), MAX_IMPORTANCE),
        pinned=kept.pinned or (repeat.pinned and is_own),
        repeats=(*kept.repeats, *turns),
        repeated_at=max(kept.last_said_at, repeat.last_said_at),
        expires_at=ends,
    )
    if is_own and kept.source.origin is Origin.CHAT and says_more(repeat.text, kept.text):
        return structs.replace(stronger, text=repeat.text, subject=repeat.subject, edited_at=now)
    return stronger
