"""Puts right what the merge rule loses when two copies of a memory or a convention meet.

A copy knows only the turns that its own device has seen. So whoever deleted, reworded or raised it
could not take back the other's turns, and of two lists of turns the merge keeps only the later.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from msgspec import structs

from keepsake.learning.conventions.confidence import latest_signals
from keepsake.learning.unlearning import follow_edit
from keepsake.model.records import Convention, Memory, Message, Source, State, owner_of
from keepsake.storage import removal
from keepsake.storage.change import Change
from keepsake.storage.entries import Entry
from keepsake.storage.record_store import RecordStore

QuotingT = TypeVar("QuotingT", Memory, Convention)


@dataclass(frozen=True)
class _Copy(Generic[QuotingT]):
    """A record as one side had it."""

    record: QuotingT
    merged: QuotingT | None
    """None if it is deleted."""
    known: frozenset[str]
    """The turns of the other side's copy."""


async def reconcile(store: RecordStore, change: Change, incoming: Sequence[Entry]) -> None:
    """Call this in the change that has merged `incoming`, while the store has the old entries."""
    memories = list(_copies(Memory, store, change, incoming))
    conventions = list(_copies(Convention, store, change, incoming))
    await _withdraw_memories(store, change, memories)
    await removal.delete_conventions(store, change, _deleted(Convention, change, conventions))
    await _follow_edited_turns(store, change, incoming)
    for memory in memories:
        await _keep_repeats(store, change, memory.record)
    for convention in conventions:
        await _keep_signals(store, change, convention.record)


def _copies(
    kind: type[QuotingT], store: RecordStore, change: Change, incoming: Iterable[Entry]
) -> Iterator[_Copy[QuotingT]]:
    """Those that the merge has not left as they were."""
    for entry in incoming:
        held = None if owner_of(entry.id) else store.entry(entry.id)
        if held is None:
            continue
        merged = change.get(kind, entry.id)
        for own, other in ((held.record, entry.record), (entry.record, held.record)):
            if isinstance(own, kind) and own != merged:
                yield _Copy(own, merged, frozenset(other.turns if isinstance(other, kind) else ()))


def _deleted(
    kind: type[QuotingT], change: Change, copies: Iterable[_Copy[QuotingT]]
) -> list[QuotingT]:
    """Not what ran out in quarantine, nor what lives on under another id, as after a restore."""
    gone = [each.record for each in copies if each.merged is None]
    told = {(each.text, each.level) for each in change.all(kind)} if gone else set()
    return [
        each
        for each in gone
        if each.state is not State.QUARANTINED and (each.text, each.level) not in told
    ]


async def _withdraw_memories(
    store: RecordStore, change: Change, copies: list[_Copy[Memory]]
) -> None:
    outdated = _deleted(Memory, change, copies)
    for copy in copies:
        memory, merged = copy.record, copy.merged
        unknown = tuple(each for each in memory.repeats if each.turn not in copy.known)
        stranger = structs.replace(memory, source=Source(memory.source.origin), repeats=unknown)
        if merged and merged.text != memory.text:
            outdated.append(stranger)
        elif merged and merged.level > memory.level:
            removal.unquote(change, [stranger], spared={memory.id})
    await removal.take_back_origins(store, change, outdated)


async def _follow_edited_turns(
    store: RecordStore, change: Change, incoming: Iterable[Entry]
) -> None:
    """A device that had not heard of an edit may have answered, or learned from, the old text."""
    for entry in incoming:
        held = store.get(Message, entry.id)
        merged = change.get(Message, entry.id) if held else None
        for copy in (held, entry.record) if merged and merged.edited_at else ():
            if isinstance(copy, Message) and merged and copy.text != merged.text:
                await follow_edit(store, change, copy)


async def _keep_repeats(store: RecordStore, change: Change, copy: Memory) -> None:
    if merged := change.get(Memory, copy.id):
        lost = [each for each in copy.repeats if each.turn and each.turn not in merged.turns]
        if kept := [each for each in lost if await _stands(store, change, each)]:
            change.update(merged, repeats=(*merged.repeats, *kept))
        removal.unquote_if_lowered(change, copy)


async def _keep_signals(store: RecordStore, change: Change, copy: Convention) -> None:
    if merged := change.get(Convention, copy.id):
        known = {each.occasion for each in merged.signals}
        lost = [each for each in copy.signals if each.occasion not in known]
        if kept := [each for each in lost if await _stands(store, change, each.source)]:
            change.update(merged, signals=latest_signals([*merged.signals, *kept]))
        removal.unquote_if_lowered(change, copy)


async def _stands(store: RecordStore, change: Change, source: Source) -> bool:
    """Whatever takes a source off a list on purpose also takes back or deletes its turn."""
    chat = owner_of(source.turn or "")
    if source.turn is None or chat is None:
        return True
    await store.load([chat])
    if change.is_deleted(chat) or change.is_deleted(source.turn):
        return False
    turn = change.get(Message, source.turn)
    return turn is None or not (turn.taken_back or turn.edited_at)
