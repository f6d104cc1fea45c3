"""Repairs the sources of a memory or a convention after two copies of it have merged.

A copy lists only the turns that its own device has seen. So a device that deleted, reworded or
raised it could not take back the other's turns, and of two lists the merge keeps only the later.
"""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

from msgspec import structs

from keepsake.model import privacy
from keepsake.model.records import (
    Convention,
    Memory,
    Message,
    Source,
    State,
    latest_signals,
    owner_of,
)
from keepsake.storage import removal
from keepsake.storage.change import Change
from keepsake.storage.entries import Deleter, Entry
from keepsake.storage.record_store import RecordStore
from keepsake.storage.unlearning import Reword, follow_edit

QuotingT = TypeVar("QuotingT", Memory, Convention)


@dataclass(frozen=True)
class _Copy(Generic[QuotingT]):
    """A record as one side had it."""

    record: QuotingT
    merged: QuotingT | None
    """None if it is deleted."""
    known: frozenset[str]
    """The turns of the other side's copy."""


async def repair_sources(
    store: RecordStore, change: Change, incoming: Collection[Entry], reword: Reword
) -> None:
    memories = list(_copies(Memory, store, change, incoming))
    conventions = list(_copies(Convention, store, change, incoming))
    _keep_what_either_took_back(store, change, incoming)
    await _withdraw_memories(store, change, memories)
    await removal.delete_conventions(store, change, _deleted(Convention, change, conventions))
    await _follow_edited_turns(store, change, incoming, reword)
    for memory in memories:
        await _keep_repeats(store, change, memory.record)
    for convention in conventions:
        await _keep_signals(store, change, convention.record)


def _copies(
    kind: type[QuotingT], store: RecordStore, change: Change, incoming: Iterable[Entry]
) -> Iterator[_Copy[QuotingT]]:
    """The copies, from either side, that differ from the merged record."""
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
    """Those that the user deleted, but for what a restore brought back under another id."""
    entries = ((each.record, change.entry(each.record.id)) for each in copies if not each.merged)
    gone = [each for each, entry in entries if entry and entry.deleted_by is not Deleter.KEEPSAKE]
    remaining = {(each.text, each.level) for each in change.all(kind)} if gone else set()
    return [
        each
        for each in gone
        if each.state is not State.QUARANTINED and (each.text, each.level) not in remaining
    ]


async def _withdraw_memories(
    store: RecordStore, change: Change, copies: list[_Copy[Memory]]
) -> None:
    outdated = _deleted(Memory, change, copies)
    for copy in copies:
        memory, merged = copy.record, copy.merged
        unknown = tuple(each for each in memory.repeats if each.turn not in copy.known)
        unseen = structs.replace(memory, source=Source(memory.source.origin), repeats=unknown)
        if merged and merged.text != memory.text:
            outdated.append(unseen)
        elif merged and privacy.is_above(merged.level, memory.level):
            removal.unquote(change, [unseen], spared={memory.id})
    await removal.take_back_origins(store, change, outdated)


def _keep_what_either_took_back(
    store: RecordStore, change: Change, incoming: Iterable[Entry]
) -> None:
    for theirs in (entry.record for entry in incoming):
        if isinstance(theirs, Message) and theirs.taken_back:
            ours, merged = store.get(Message, theirs.id), change.get(Message, theirs.id)
            if ours and merged and ours.taken_back and ours.text == theirs.text:
                lost = {*ours.taken_back, *theirs.taken_back}.difference(merged.taken_back)
                change.update(merged, taken_back=(*merged.taken_back, *sorted(lost)))


async def _follow_edited_turns(
    store: RecordStore, change: Change, incoming: Iterable[Entry], reword: Reword
) -> None:
    """Apply each turn's edit to what an offline device answered or learned from its old text."""
    for entry in incoming:
        held = store.get(Message, entry.id)
        merged = change.get(Message, entry.id) if held else None
        for copy in (held, entry.record) if merged and merged.edited_at else ():
            if isinstance(copy, Message) and merged and copy.text != merged.text:
                await follow_edit(store, change, copy, reword)


async def _keep_repeats(store: RecordStore, change: Change, copy: Memory) -> None:
    if merged := change.get(Memory, copy.id):
        lost = [each for each in copy.repeats if each.turn and each.turn not in merged.turns]
        if kept := [each for each in lost if await _is_still_valid(store, change, each)]:
            change.update(merged, repeats=(*merged.repeats, *kept))
        removal.unquote_if_lowered(change, copy)


async def _keep_signals(store: RecordStore, change: Change, copy: Convention) -> None:
    if merged := change.get(Convention, copy.id):
        known = {each.occasion for each in merged.signals}
        lost = [each for each in copy.signals if each.occasion not in known]
        if kept := [each for each in lost if await _is_still_valid(store, change, each.source)]:
            change.update(merged, signals=latest_signals([*merged.signals, *kept]))
        removal.unquote_if_lowered(change, copy)


async def _is_still_valid(store: RecordStore, change: Change, source: Source) -> bool:
    """Whether a source's turn has been neither deleted, edited nor taken back."""
    chat = owner_of(source.turn or "")
    if source.turn is None or chat is None:
        return True
    await store.load([chat])
    if change.is_deleted(chat) or change.is_deleted(source.turn):
        return False
    turn = change.get(Message, source.turn)
    return turn is None or not (turn.taken_back or turn.edited_at)
