"""Fitting new memories in among the old: a repeat strengthens, a contradiction supersedes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from enum import Enum, auto
from itertools import islice

from msgspec import structs

from keepsake.core import Core
from keepsake.language import is_quoted
from keepsake.learning.reconcile import says_more, subject_of, topic_of
from keepsake.learning.replacing import Effect, Ruling, ruling_by_grammar
from keepsake.model import privacy
from keepsake.model.records import MAX_IMPORTANCE, Memory, Origin, State, new_id
from keepsake.storage.change import Change
from keepsake.storage.entries import Deleter
from keepsake.storage.groupings import by_subject
from keepsake.storage.searchable import AccessGroup

_KEYWORD_CANDIDATES = 30
_ALWAYS_SEARCHED_FOR = 50
# A search for one new memory costs about as much as reading this many stored ones.
_READINGS_PER_SEARCH = 60
_TEXT_GROUPS = 256
_JUST_SAID = timedelta(days=1)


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

    def admit(self, memory: Memory, rulings: Sequence[Ruling] = ()) -> Admitted:
        """Store a memory that is live, or one that awaits approval and so may alter no other.

        `rulings` are the judge's, on top of what grammar shows.
        """
        memory = structs.replace(memory, subject=subject_of(memory.text))
        found = self._rulings(memory, rulings)
        repeated = [each.old for each in found if each.effect is Effect.REPEATS]
        if memory.state is State.LIVE:
            return self._place(memory, found, repeated[0] if repeated else None)
        if not repeated:
            # Once it is approved, the user is asked about whatever grammar cannot settle.
            rivals = tuple(each.old.id for each in found)
            waiting = structs.replace(memory, conflicts_with=rivals)
            return Admitted(self._put(waiting), AdmissionResult.ADDED)
        old = repeated[0]
        if memory.source.turn:
            # This turn too must be withheld while the memory waits, and go if it is deleted.
            old = self._change.update(old, repeats=(*old.repeats, memory.source))
        return Admitted(old, AdmissionResult.REPEATED)

    def settle(self, memory: Memory, rulings: Sequence[Ruling]) -> None:
        """Carry out the judge's rulings on a memory that is live already."""
        allowed = [
            each
            for each in self._standing(memory, rulings)
            if privacy.may_overrule(memory, each.old) and privacy.may_overrule(each.old, memory)
        ]
        self._place(memory, allowed, None)

    def held_if_overruling(self, memory: Memory, rulings: Sequence[Ruling] = ()) -> Memory:
        """The memory, set to await approval if it may not supersede all that it contradicts."""
        if memory.source.origin is not Origin.AGENT:
            return memory
        found = self._rulings(structs.replace(memory, subject=subject_of(memory.text)), rulings)
        replaced = (each.old for each in found if each.effect is Effect.REPLACES)
        if all(privacy.may_overrule(memory, old) for old in replaced):
            return memory
        return structs.replace(memory, state=State.AWAITING_APPROVAL)

    def _rulings(self, memory: Memory, judged: Sequence[Ruling]) -> list[Ruling]:
        by_grammar = {
            old.id: ruling
            for old in self._candidates(memory)
            if (ruling := ruling_by_grammar(memory, old))
        }
        by_judge = {each.old.id: each for each in self._standing(memory, judged)}
        return list((by_grammar | by_judge).values())

    def _standing(self, memory: Memory, rulings: Sequence[Ruling]) -> Iterator[Ruling]:
        """Those whose older memory has not changed since the judge read it."""
        for ruling in rulings:
            old = self._change.get(Memory, ruling.old.id)
            if old and old.text == ruling.old.text and may_settle(memory, old, self._core.now()):
                yield replace(ruling, old=old)

    def _place(
        self, memory: Memory, rulings: Sequence[Ruling], repeated: Memory | None
    ) -> Admitted:
        replaced = [each for each in rulings if each.effect is Effect.REPLACES]
        if later := [each.old for each in replaced if self._is_later(each.old, memory)]:
            outdated = structs.replace(memory, state=State.SUPERSEDED, superseded_by=later[0].id)
            return Admitted(self._put(outdated), AdmissionResult.OUTDATED)
        if repeated:
            admitted = Admitted(self._strengthen(repeated, memory), AdmissionResult.REPEATED)
        else:
            inherits_pin = any(each.old.pinned for each in replaced) and not is_quoted(memory.text)
            doubted = (each.old.id for each in rulings if each.effect is Effect.MAY_REPLACE)
            linked = structs.replace(
                memory,
                pinned=memory.pinned or inherits_pin,
                conflicts_with=tuple(dict.fromkeys([*memory.conflicts_with, *doubted])),
            )
            admitted = Admitted(self._put(linked), AdmissionResult.ADDED)
        for ruling in replaced:
            old = ruling.old
            self._change.update(old, state=State.SUPERSEDED, superseded_by=admitted.memory.id)
            if ruling.remainder:
                text = ruling.remainder
                rest = {"text": text, "subject": subject_of(text), "derived_from": (old.id,)}
                self._put(structs.replace(old, id=new_id(), topic=ruling.topic, **rest))
        return admitted

    def _is_later(self, old: Memory, new: Memory) -> bool:
        """What is said now follows all that is stored, even if a wrong clock dated that ahead."""
        now = self._core.now()
        if old.last_said_at > now and now - new.last_said_at < _JUST_SAID:
            return False
        return old.last_said_at > new.last_said_at

    def _candidates(self, memory: Memory) -> list[Memory]:
        now = self._core.now()
        similar = [*self._same_key(memory), *self._similar(memory)] if self._searches else []
        ids = dict.fromkeys([*self._ids_by_key[self._key(memory)], *similar])
        found = (self._change.get(Memory, each) for each in ids)
        return [old for old in found if old and may_settle(memory, old, now)]

    def _same_key(self, memory: Memory) -> list[str]:
        store, text = self._core.store, memory.text
        if memory.subject:
            return [each.id for each in store.grouped(by_subject, Memory)[memory.subject]]
        alike = store.grouped(_by_text_hash, Memory)[_text_hash(text)]
        return [each.id for each in alike if each.text == text]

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
            self._change.delete(new.id, by=Deleter.KEEPSAKE)
        return self._put(absorbed(old, new, self._core.now()))


def _by_text_hash(memory: Memory) -> list[str]:
    return [_text_hash(memory.text)]


def _text_hash(text: str) -> str:
    """Few values, since a group for each text would cost more memory than the search is worth."""
    return str(hash(text) % _TEXT_GROUPS)


def may_settle(memory: Memory, other: Memory, now: datetime) -> bool:
    """Whether another memory is one that this can repeat or replace."""
    is_current = other.state in (State.LIVE, memory.state) and not other.has_expired(now)
    return other.id != memory.id and is_current and privacy.may_combine(memory, other)


def absorbed(kept: Memory, repeat: Memory, now: datetime) -> Memory:
    """A memory, strengthened by another that says the same."""
    # No file or agent may turn the user's memory into an instruction, or put words into one.
    is_own = not privacy.is_foreign(repeat)
    turns = (source for source in (repeat.source, *repeat.repeats) if source.turn)
    ends = kept.expires_at and repeat.expires_at and max(kept.expires_at, repeat.expires_at)
    stronger = structs.replace(
        kept,
        importance=min(max(kept.importance + 1, repeat.importance), MAX_IMPORTANCE),
        pinned=kept.pinned or (repeat.pinned and is_own and not is_quoted(kept.text)),
        topic=kept.topic or repeat.topic,
        repeats=(*kept.repeats, *turns),
        repeated_at=max(kept.last_said_at, repeat.last_said_at),
        expires_at=ends,
    )
    if is_own and kept.source.origin is Origin.CHAT and says_more(repeat.text, kept.text):
        return structs.replace(stronger, text=repeat.text, subject=repeat.subject, edited_at=now)
    return stronger
