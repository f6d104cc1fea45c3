"""A set of writes that are committed together, and the shards that they lead to."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from itertools import count
from typing import Any, TypeVar

from msgspec import structs

from keepsake.index.items import Item
from keepsake.index.segment import Segment
from keepsake.model.records import Content, Convention, Document, Memory, Record, owner_of
from keepsake.storage.embedded import Embedded, with_embedded
from keepsake.storage.entries import Deleter, Entry, StoredRecord, merge, sent_to, written
from keepsake.storage.key_file import Damage
from keepsake.storage.searchable import items_of
from keepsake.storage.shard import (
    FULL_BYTES,
    MAX_ENTRIES,
    Shard,
    partition_for,
    partition_of,
    shard_name,
)
from keepsake.storage.shard_cache import EntryReader, ShardCache
from keepsake.storage.stamps import Stamper

RecordT = TypeVar("RecordT", bound=Record)
StoredT = TypeVar("StoredT", bound=StoredRecord)

# About the size of its row in the index. Counting it keeps a shard under 65,536 rows.
_PASSAGE_OVERHEAD = 64


@dataclass(frozen=True)
class Plan:
    shards: Iterator[tuple[str, Shard]]
    """By name. Each is made when it is asked for, so that other tasks can run in between."""
    deleted: frozenset[str]
    """Deleted ids. A chat's or a document's partition is removed with it."""


@dataclass(frozen=True)
class _Edit:
    """What a change does to one shard."""

    old: Shard | None
    owner: StoredRecord | None
    written: dict[str, Entry | None] | None
    """The entries to write, with None for one that moves out. None if no record changes."""
    offered: list[Embedded]

    def result(self) -> Shard | None:
        """`old` itself, if nothing comes of the edit."""
        old = self.old
        if self.written is None and not self.offered:
            return old
        merged = {**(old.entries if old else {}), **(self.written or {})}
        entries = {record_id: entry for record_id, entry in merged.items() if entry}
        segment = before = old.segment if old else None
        if before and (added := self._only_added(before)) is not None:
            segment = before.extended(added)
        elif self.written is not None:
            items = items_of(entries.values(), self.owner)
            segment = Segment.build(items, before) if items else None
        if segment:
            segment = with_embedded(segment, self.offered)
        if self.written is None and segment is before:
            return old
        return Shard.of(entries.values(), segment)

    def _only_added(self, indexed: Segment) -> list[Item] | None:
        """The new searchable texts, or None if any that is indexed must be read again."""
        # A passage is indexed under its document's name, which may have changed.
        if not (self.old and self.written) or indexed.stale or isinstance(self.owner, Document):
            return None
        before = items_of(filter(None, map(self.old.entries.get, self.written)), self.owner)
        after = items_of(filter(None, self.written.values()), self.owner)
        return after[len(before) :] if after[: len(before)] == before else None


class Change(EntryReader):
    """Writes to commit together. Load a chat first: each write is compared with what is loaded."""

    def __init__(self, cache: ShardCache, stamper: Stamper) -> None:
        self._cache = cache
        self._stamper = stamper
        self.entries: dict[str, Entry] = {}
        self.attachments: dict[str, bytes | None] = {}
        """Blobs to commit with the records, by their names in that partition. None removes one."""
        self.resolved: set[Damage] = set()
        """Damage that this change repairs or gives up. Its rows and salts are removed."""
        self._outdates_all_damage = False
        self._reindexed: dict[str, Shard] = {}
        self._offered: dict[str, Sequence[Embedded]] = {}

    def all(self, kind: type[RecordT]) -> list[RecordT]:
        """Every record of a kind that has no owner, as this change has left them so far."""
        stored = {record.id: record for record in self._cache.all(kind)}
        newer = {key: entry.record for key, entry in self.entries.items()}
        return [record for record in (stored | newer).values() if isinstance(record, kind)]

    def owned(self, kind: type[RecordT], owners: Set[str]) -> list[RecordT]:
        """The records of these loaded chats or documents, as this change has left them so far."""
        stored = {entry.id: entry for owner in owners for entry in self._cache.entries(owner)}
        newer = {key: entry for key, entry in self.entries.items() if owner_of(key) in owners}
        records = (entry.record for entry in (stored | newer).values())
        return [record for record in records if isinstance(record, kind)]

    def put(self, record: StoredT) -> StoredT:
        # The stamp is later than all that it is written over, so there is nothing to merge.
        current = self.entry(record.id)
        if current is None or current.record not in (record, None):
            self.entries[record.id] = written(current, record, self._stamper.next())
        return record

    def update(self, record: StoredT, **fields: Any) -> StoredT:
        """Write only these fields, over whatever the record holds by now."""
        current = self.get(type(record), record.id) or record
        return self.put(structs.replace(current, **fields))

    def delete(self, record_id: str, *, by: Deleter = Deleter.USER) -> None:
        self.merge(Entry(record_id, self._stamper.next(), deleted_by=by))

    def merge(self, entry: Entry) -> None:
        """Merge one entry with the current one of its id."""
        self._stamper.observe(entry.latest_clock)
        current = self.entry(entry.id)
        merged = merge(current, entry) if current else entry
        if merged != current:
            self.entries[entry.id] = merged

    def set_segment(
        self, name: str, segment: Segment, sent: Container[str] = (), gateway: str = ""
    ) -> None:
        """Replace a shard's index, as when vectors arrive, noting the ids `sent` to get them."""
        if shard := self._shard(name):
            entries = shard.entries.values()
            noted = (sent_to(each, [gateway]) if each.id in sent else each for each in entries)
            self._reindexed[name] = Shard.of(noted, segment)

    def add_partition(self, partition: str, shards: Iterable[Shard]) -> None:
        """Store another vault's shards as they are, where this one has and writes no others."""
        for number, shard in enumerate(shards):
            self._reindexed[shard_name(partition, number)] = shard
            self._stamper.observe(max(each.latest_clock for each in shard.entries.values()))

    def offer_vectors(self, record_id: str, vectors: Sequence[Embedded]) -> None:
        """Use vectors from elsewhere for those of a record's texts that end up the same."""
        if vectors:
            self._offered[record_id] = vectors

    def outdate_all_damage(self) -> None:
        """For a change such as Clear all, which would have removed what damaged rows hold too."""
        self._outdates_all_damage = True

    def outdates(self, damage: Damage) -> bool:
        """Whether this changes what a damaged row's turns taught, which outdates its copies."""
        partition = partition_of(damage.name)
        if self._outdates_all_damage:
            return True
        for entry in self.entries.values():
            held = self._cache.entry(entry.id)
            before = held.record if held else None
            if isinstance(before, Memory | Convention) and partition in map(owner_of, before.turns):
                after = self.get(type(before), entry.id)
                if after is None or _text_level_and_state(after) != _text_level_and_state(before):
                    return True
        return False

    def plan(self) -> Plan:
        by_shard: dict[str, dict[str, Entry | None]] = defaultdict(dict)
        new_items: dict[str, list[Entry]] = defaultdict(list)
        for entry in self.entries.values():
            if self.is_deleted(owner_of(entry.id) or ""):
                continue
            current = self._cache.shard_of(entry.id)
            partition = partition_for(entry.id, entry.record)
            if current and (entry.record is None or partition_of(current) == partition):
                by_shard[current][entry.id] = entry
            else:
                if current:
                    # A purge's tombstone came first, and was put in the catalog.
                    by_shard[current][entry.id] = None
                new_items[partition].append(entry)
                # Passages that arrived before their document can be indexed only now.
                for name in self._cache.shards(entry.id) if entry.record else ():
                    by_shard.setdefault(name, {})
        for partition, entries in new_items.items():
            for name, placed in self._find_room(partition, entries):
                by_shard[name].update((entry.id, entry) for entry in placed)
        offers = self._offers_by_shard(by_shard)
        edits = {
            name: _Edit(
                self._shard(name), self._owner(name), by_shard.get(name), offers.get(name, [])
            )
            for name in {**self._reindexed, **by_shard, **offers}
        }
        made = ((name, edit.result(), edit.old) for name, edit in edits.items())
        shards = (
            (name, shard)
            for name, shard, old in made
            if shard and (shard is not old or name in self._reindexed)
        )
        deleted = frozenset(entry.id for entry in self.entries.values() if entry.record is None)
        return Plan(shards, deleted)

    def _offers_by_shard(
        self, written: dict[str, dict[str, Entry | None]]
    ) -> dict[str, list[Embedded]]:
        names = {
            entry.id: name for name, each in written.items() for entry in each.values() if entry
        }
        offers: dict[str, list[Embedded]] = defaultdict(list)
        for record_id, vectors in self._offered.items():
            current = names.get(record_id) or self._cache.shard_of(record_id)
            if current and not self.is_deleted(partition_of(current)):
                offers[current] += vectors
        return offers

    def _owner(self, shard: str) -> StoredRecord | None:
        entry = self.entry(partition_of(shard))
        return entry.record if entry else None

    def entry(self, record_id: str) -> Entry | None:
        """As this change has left it so far."""
        return self.entries.get(record_id) or self._cache.entry(record_id)

    def _shard(self, name: str) -> Shard | None:
        return self._reindexed.get(name) or self._cache.shard(name)

    def _find_room(
        self, partition: str, entries: Sequence[Entry]
    ) -> Iterable[tuple[str, Sequence[Entry]]]:
        """Fill the partition's last shard, then start new ones."""
        start = 0
        for number in count(max(len(self._cache.shards(partition)) - 1, 0)):
            name = shard_name(partition, number)
            shard = self._shard(name)
            room = shard.room if shard else MAX_ENTRIES
            if room > 0:
                room = _fitting(entries[start : start + room])
                yield name, entries[start : start + room]
                start += room
            if start >= len(entries):
                return


def _fitting(entries: Sequence[Entry]) -> int:
    """How many of these entries fit one shard, by the size of their passages."""
    characters = 0
    for taken, entry in enumerate(entries, start=1):
        if isinstance(entry.record, Content):
            characters += sum(len(each.text) + _PASSAGE_OVERHEAD for each in entry.record.passages)
        if characters >= FULL_BYTES:
            return taken
    return len(entries)


def _text_level_and_state(record: Memory | Convention) -> tuple[object, ...]:
    return record.text, record.level, record.state
