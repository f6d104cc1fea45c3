"""A set of writes that are committed together, and the shards that they lead to."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any, TypeVar

from msgspec import structs

from keepsake.memory.records import Record, owner_of
from keepsake.recall.segment import Segment
from keepsake.vault.embedded import Embedded, with_embedded
from keepsake.vault.entries import Entry, StoredRecord, merge, written
from keepsake.vault.searchable import items_of
from keepsake.vault.shard import MAX_ENTRIES, Shard, shard_name, shelf_for, shelf_of
from keepsake.vault.shelves import Shelves
from keepsake.vault.stamps import Stamper

RecordT = TypeVar("RecordT", bound=Record)
StoredT = TypeVar("StoredT", bound=StoredRecord)


@dataclass(frozen=True)
class Plan:
    shards: Mapping[str, Shard]
    deleted: frozenset[str]
    """Ids whose own shelves, if they have any, go too."""


class Change:
    """Load a chat before writing its turns: a write is compared with what is in memory."""

    def __init__(self, shelves: Shelves, stamper: Stamper) -> None:
        self._shelves = shelves
        self._stamper = stamper
        self.entries: dict[str, Entry] = {}
        self.attachments: dict[str, bytes | None] = {}
        """Blobs to commit with the records, by their names on that shelf. None removes one."""
        self._reindexed: dict[str, Shard] = {}
        self._offered: dict[str, Sequence[Embedded]] = {}

    def get(self, kind: type[RecordT], record_id: str | None) -> RecordT | None:
        """A record as this change has left it so far."""
        entry = self._entry(record_id) if record_id else None
        return entry.record if entry and isinstance(entry.record, kind) else None

    def all(self, kind: type[RecordT]) -> list[RecordT]:
        """Every record of a kind that has no owner, as this change has left them so far."""
        ids = dict.fromkeys([*(record.id for record in self._shelves.all(kind)), *self.entries])
        return [record for record_id in ids if (record := self.get(kind, record_id))]

    def put(self, record: StoredT) -> StoredT:
        self.merge(written(self._entry(record.id), record, self._stamper.next()))
        return record

    def update(self, record: StoredT, **fields: Any) -> StoredT:
        """Write only these fields, over whatever the record holds by now."""
        current = self.get(type(record), record.id) or record
        return self.put(structs.replace(current, **fields))

    def delete(self, record_id: str) -> None:
        self.merge(Entry(record_id, self._stamper.next()))

    def merge(self, entry: Entry) -> None:
        """Take in an entry, made here or elsewhere."""
        self._stamper.observe(entry.latest_clock)
        current = self._entry(entry.id)
        merged = merge(current, entry) if current else entry
        if merged != current:
            self.entries[entry.id] = merged

    def set_segment(self, name: str, segment: Segment, sent_to_gateway: Iterable[str] = ()) -> None:
        """Replace a shard's index, as when vectors arrive, and leave its records alone."""
        if shard := self._shard(name):
            sent = shard.sent_to_gateway.union(sent_to_gateway)
            self._reindexed[name] = Shard.of(shard.entries.values(), segment, sent)

    def offer_vectors(self, record_id: str, vectors: Sequence[Embedded]) -> None:
        """Use vectors from elsewhere for those of a record's texts that end up the same."""
        if vectors:
            self._offered[record_id] = vectors

    def plan(self) -> Plan:
        by_shard: dict[str, dict[str, Entry]] = defaultdict(dict)
        newcomers: dict[str, list[Entry]] = defaultdict(list)
        for entry in self.entries.values():
            if self._is_deleted(owner_of(entry.id) or ""):
                continue
            if home := self._shelves.home(entry.id):
                by_shard[home][entry.id] = entry
            else:
                newcomers[shelf_for(entry.id, entry.record)].append(entry)
                # What came before its owner can be indexed only now.
                for name in self._shelves.shards(entry.id) if entry.record else ():
                    by_shard.setdefault(name, {})
        for shelf, entries in newcomers.items():
            for name, placed in self._find_room(shelf, entries):
                by_shard[name].update((entry.id, entry) for entry in placed)
        shards = {name: self._rewritten(name, entries) for name, entries in by_shard.items()}
        deleted = frozenset(entry.id for entry in self.entries.values() if entry.record is None)
        return Plan(self._with_offered_vectors(self._reindexed | shards), deleted)

    def _with_offered_vectors(self, shards: dict[str, Shard]) -> dict[str, Shard]:
        if not self._offered:
            return shards
        homes = {record_id: name for name, shard in shards.items() for record_id in shard.entries}
        offers: dict[str, list[Embedded]] = defaultdict(list)
        for record_id, vectors in self._offered.items():
            if home := homes.get(record_id) or self._shelves.home(record_id):
                offers[home] += vectors
        for name, offered in offers.items():
            shard = shards.get(name) or self._shelves.shard(name)
            if shard and shard.segment and not self._is_deleted(shelf_of(name)):
                segment = with_embedded(shard.segment, offered)
                if segment is not shard.segment:
                    shards[name] = Shard.of(shard.entries.values(), segment, shard.sent_to_gateway)
        return shards

    def _entry(self, record_id: str) -> Entry | None:
        return self.entries.get(record_id) or self._shelves.entry(record_id)

    def _shard(self, name: str) -> Shard | None:
        return self._reindexed.get(name) or self._shelves.shard(name)

    def _is_deleted(self, record_id: str) -> bool:
        entry = self._entry(record_id)
        return entry is not None and entry.record is None

    def _find_room(
        self, shelf: str, entries: Sequence[Entry]
    ) -> Iterable[tuple[str, Sequence[Entry]]]:
        """Fill the shelf's last shard, then start new ones."""
        start = 0
        for number in count(max(len(self._shelves.shards(shelf)) - 1, 0)):
            name = shard_name(shelf, number)
            shard = self._shard(name)
            room = MAX_ENTRIES - (len(shard.entries) if shard else 0)
            if room > 0:
                yield name, entries[start : start + room]
                start += room
            if start >= len(entries):
                return

    def _rewritten(self, name: str, changed: dict[str, Entry]) -> Shard:
        old = self._shard(name)
        entries = (old.entries if old else {}) | changed
        owner = self._entry(shelf_of(name))
        items = items_of(entries.values(), owner.record if owner else None)
        segment = Segment.build(items, old.segment if old else None) if items else None
        return Shard.of(entries.values(), segment, old.sent_to_gateway if old else ())
