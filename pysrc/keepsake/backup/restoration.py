"""Merging a backup into a vault.

Entries merge by the one rule, so a newer edit stands and a tombstone always wins. What the user
asks to have back therefore returns under a new id.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime

from msgspec import structs

from keepsake.backup.file import Backup
from keepsake.backup.id_mapping import IdMapping, Renaming, unowned_entries
from keepsake.learning.merging import supersede_contradicted, wording_without
from keepsake.model import privacy
from keepsake.model.records import (
    Chat,
    Content,
    Convention,
    Memory,
    Message,
    Settings,
    owner_of,
)
from keepsake.storage import removal
from keepsake.storage.change import Change
from keepsake.storage.entries import Entry, StoredRecord, merge
from keepsake.storage.merge import merge_replicas
from keepsake.storage.record_store import RecordStore
from keepsake.storage.replicas import Replica
from keepsake.storage.shard import partition_of


@dataclass(frozen=True)
class Preview:
    """How a backup differs from a vault. Turns and passages count with their chat or document."""

    created_at: datetime
    added: list[StoredRecord]
    updated: list[StoredRecord]
    removed: list[StoredRecord]
    """Still in the vault, but deleted elsewhere before the backup was made."""
    deleted: list[StoredRecord]
    """Deleted from the vault since. These come back only if asked for."""
    unsearchable_turns: int
    """Turns that have left recall since, as by Clear all. They too come back only if asked for."""


class Restoration:
    """Use it within one change."""

    def __init__(self, store: RecordStore, backup: Backup) -> None:
        self._store = store
        self._backup = backup
        self._saved = {replica.entry.id: replica.entry for replica in backup.replicas}
        self._matched = IdMapping(store, self._saved)
        self._places_in_use = self._places_of_unsaved_records()
        tombstoned = self._matched.absent.keys() & self._matched.renaming.keys()
        self._deleted = self._with_dependants(tombstoned)

    async def preview(self) -> Preview:
        left_out = self._deleted
        renaming = self._renaming(left_out)
        await self._load_chats(renaming)
        entries = [replica.entry for replica in self._replicas(renaming, left_out)]
        changed = [entry for entry in entries if not owner_of(entry.id) and self._alters(entry)]
        absent = self._matched.absent
        return Preview(
            self._backup.created_at,
            added=[record for record in absent.values() if record.id not in left_out],
            updated=[entry.record for entry in changed if entry.record],
            removed=self._held(entry.id for entry in changed if entry.record is None),
            deleted=[record for record in absent.values() if record.id in left_out],
            unsearchable_turns=len(
                self._turns_to_restore(renaming) & self._unsearchable_turns(renaming)
            ),
        )

    async def apply(self, change: Change, *, bring_back: bool, leave_out: Collection[str]) -> None:
        left_out = self._deleted
        if bring_back:
            left_out = self._with_dependants(left_out.intersection(leave_out))
        renaming = self._renaming(left_out)
        await self._load_chats(renaming)
        replicas = self._replicas(renaming, left_out)

        async def amend() -> None:
            if bring_back:
                self._restore_quotes(change, self._deleted - left_out, renaming)
                self._restore_signals(change, self._deleted - left_out, renaming)
                await self._restore_turns(change, renaming, left_out)
            for entry in (replica.entry for replica in replicas):
                record = entry.record and change.get(type(entry.record), entry.id)
                if record and not isinstance(record, Content):
                    change.put(renaming.references(record))

        saved = self._saved.values()
        await merge_replicas(
            self._store, change, replicas, wording_without, originals=saved, amend=amend
        )
        removal.remove_quotes(change, {each.id for each in saved if each.record is None} | left_out)
        added = (each for each in self._matched.absent.values() if isinstance(each, Memory))
        known = set(map(renaming.id, self._saved))
        supersede_contradicted(self._store, change, map(renaming.references, added), known)

    def _renaming(self, left_out: set[str]) -> Renaming:
        return Renaming(pair for pair in self._matched.renaming.items() if pair[0] not in left_out)

    async def _load_chats(self, renaming: Renaming) -> None:
        chats = (entry.id for entry in self._saved.values() if isinstance(entry.record, Chat))
        await self._store.load(map(renaming.id, chats))

    def _replicas(self, renaming: Renaming, left_out: set[str]) -> list[Replica]:
        skipped = left_out | self._matched.duplicates
        return [
            renaming.replica(replica)
            for replica in self._backup.replicas
            if partition_of(replica.entry.id) not in skipped and self._should_merge(replica.entry)
        ]

    def _should_merge(self, entry: Entry) -> bool:
        if entry.record is None:
            # A place that was deleted elsewhere stays for what has been put there only here.
            return entry.id not in self._places_in_use
        held = self._store.entry(entry.id)
        if held and held.record and type(held.record) is not type(entry.record):
            return False
        # Every account's settings have one id. Another account's must not flip this one's switches.
        return not (isinstance(entry.record, Settings) and held and held.clock != entry.clock)

    def _alters(self, entry: Entry) -> bool:
        held = self._store.entry(entry.id)
        return held is not None and merge(held, entry).record != held.record

    def _held(self, ids: Iterable[str]) -> list[StoredRecord]:
        return [entry.record for entry in map(self._store.entry, ids) if entry and entry.record]

    def _places_of_unsaved_records(self) -> set[str]:
        unsaved = (each for each in unowned_entries(self._store) if each.id not in self._saved)
        return {place for entry in unsaved if entry.record for place in _places(entry.record)}

    def _with_dependants(self, ids: set[str]) -> set[str]:
        """These records, and the absent ones that cannot be restored without them."""
        dependants = defaultdict(list)
        for record in self._matched.absent.values():
            for needed in _needs(record):
                dependants[needed].append(record.id)
        found, waiting = set(), list(ids)
        while waiting:
            if (record_id := waiting.pop()) not in found:
                found.add(record_id)
                waiting += dependants[record_id]
        return found

    def _saved_memories(self) -> list[Memory]:
        return [each.record for each in self._saved.values() if isinstance(each.record, Memory)]

    def _outdated(self, renaming: Renaming, left_out: set[str]) -> list[Memory]:
        """The saved memories that stay deleted, or that have been reworded since."""
        held = (
            (each, self._store.get(Memory, renaming.id(each.id))) for each in self._saved_memories()
        )
        return [
            saved for saved, now in held if saved.id in left_out or (now and now.text != saved.text)
        ]

    def _turns_to_restore(self, renaming: Renaming) -> set[str]:
        kept_out = {turn for memory in self._outdated(renaming, set()) for turn in memory.turns}
        turns = [each.record for each in self._saved.values() if isinstance(each.record, Message)]
        return {turn.id for turn in turns if turn.searchable and turn.id not in kept_out}

    def _unsearchable_turns(self, renaming: Renaming) -> set[str]:
        held = ((each, self._store.get(Message, renaming.id(each))) for each in self._saved)
        return {saved_id for saved_id, turn in held if turn and not turn.searchable}

    async def _restore_turns(self, change: Change, renaming: Renaming, left_out: set[str]) -> None:
        outdated = self._outdated(renaming, left_out)
        kept_out = {turn for memory in outdated for turn in memory.turns}
        for saved in (entry.record for entry in self._saved.values()):
            if isinstance(saved, Message) and saved.id not in kept_out:
                turn = change.get(Message, renaming.id(saved.id))
                if turn and turn.text == saved.text:
                    change.update(turn, searchable=saved.searchable, taken_back=saved.taken_back)
        for memory in map(renaming.references, outdated):
            await removal.take_back(self._store, change, memory.turns, memory)

    def _restore_quotes(self, change: Change, returned: set[str], renaming: Renaming) -> None:
        """Give memories that outlived their chats the links and quotes that they lost."""
        for saved in self._saved_memories():
            held = self._store.get(Memory, renaming.id(saved.id))
            if held is None or not _may_quote(held, saved):
                continue
            if owner_of(saved.source.turn or "") in returned and not held.source.turn:
                change.update(held, source=saved.source)
            lost = [each for each in saved.repeats if owner_of(each.turn or "") in returned]
            if lost:
                change.update(held, repeats=tuple(dict.fromkeys([*lost, *held.repeats])))

    def _restore_signals(self, change: Change, returned: set[str], renaming: Renaming) -> None:
        """Do the same for conventions."""
        for saved in (entry.record for entry in self._saved.values()):
            if not isinstance(saved, Convention):
                continue
            held = change.get(Convention, renaming.id(saved.id))
            if held and privacy.is_within(saved.level, held.level):
                whole = {
                    each.occasion: each
                    for each in saved.signals
                    if owner_of(each.source.turn or "") in returned
                }
                signals = (whole.get(each.occasion, each) for each in held.signals)
                change.update(held, signals=tuple(signals))


def _may_quote(held: Memory, saved: Memory) -> bool:
    """Whether a memory may get its quotes back. Not if it was reworded or lowered since."""
    return held.text == saved.text and privacy.is_within(saved.level, held.level)


def _places(record: StoredRecord) -> list[str]:
    place = getattr(record, "place", None)
    return list(filter(None, structs.astuple(place))) if place else []


def _needs(record: StoredRecord) -> list[str]:
    if isinstance(record, Memory):
        return [*_places(record), *record.derived_from, *filter(None, [record.superseded_by])]
    return _places(record)
