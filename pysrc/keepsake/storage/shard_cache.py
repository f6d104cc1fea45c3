"""The shards that are in memory, arranged for reading."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import TypeVar, cast

from keepsake.errors import NotFoundError
from keepsake.index.index import Index
from keepsake.model.chats import in_order
from keepsake.model.records import Message, Record, owner_of
from keepsake.storage.entries import Entry, StoredRecord
from keepsake.storage.shard import CATALOG, MEMORIES, Shard, partition_of
from keepsake.storage.views import Grouping, KeysOf, Views, ViewT

RecordT = TypeVar("RecordT", bound=Record)

ALWAYS_LOADED = (CATALOG, MEMORIES)
_NO_SHARDS: Mapping[str, Shard] = {}


class EntryReader(ABC):
    @abstractmethod
    def entry(self, record_id: str) -> Entry | None:
        """A record's entry, or its tombstone."""

    def get(self, kind: type[RecordT], record_id: str | None) -> RecordT | None:
        """A record by id. A turn or a document's content is found only once its owner is loaded."""
        entry = self.entry(record_id) if record_id else None
        return entry.record if entry and isinstance(entry.record, kind) else None

    def is_deleted(self, record_id: str) -> bool:
        entry = self.entry(record_id)
        return entry is not None and entry.record is None


class ShardCache(EntryReader):
    def __init__(self) -> None:
        self.index = Index()
        self.revision = 0
        """Grows whenever a shard comes, goes or changes."""
        self.views = Views()
        """Dropped whenever `revision` grows. For what depends on one kind of record, use `view`."""
        self.stale: set[str] = set()
        """The shards whose index another version of the tokeniser made."""
        self._shards: dict[str, dict[str, Shard]] = defaultdict(dict)
        self._shard_names: dict[str, str] = {}
        self._unowned: dict[str, Entry] = {}
        self._records: dict[type, dict[str, StoredRecord]] = defaultdict(dict)
        self._kind_views: dict[type, Views] = defaultdict(Views)

    def require(self, kind: type[RecordT], record_id: str | None) -> RecordT:
        record = self.get(kind, record_id)
        if record is None:
            raise NotFoundError(f"That {kind.__name__.lower()} does not exist, or was deleted.")
        return record

    def all(self, kind: type[RecordT]) -> list[RecordT]:
        """Every record of a kind that has no owner."""
        return list(self._current(kind))

    def count(self, kind: type[Record]) -> int:
        return len(self._records[kind])

    def owned(self, kind: type[RecordT], owner: str) -> list[RecordT]:
        return [entry.record for entry in self.entries(owner) if isinstance(entry.record, kind)]

    def turns(self, chat: str) -> list[Message]:
        """A loaded chat's turns, in order."""
        return self.views.get((Message, chat), lambda: in_order(self.owned(Message, chat))).copy()

    def view(self, make: Callable[[Collection[RecordT]], ViewT], kind: type[RecordT]) -> ViewT:
        """What `make` builds over the records of a kind. Ask for it again after any change."""
        return self._kind_views[kind].get(make, lambda: make(self._current(kind)))

    def grouped(self, keys_of: KeysOf[RecordT], kind: type[RecordT]) -> Grouping[RecordT]:
        return self._kind_views[kind].get(keys_of, lambda: Grouping(keys_of, self._current(kind)))

    def entry(self, record_id: str) -> Entry | None:
        if entry := self._unowned.get(record_id):
            return entry
        for shard in self._shards.get(partition_of(record_id), _NO_SHARDS).values():
            if entry := shard.entries.get(record_id):
                return entry
        return None

    def entries(self, partition: str) -> Iterable[Entry]:
        """A partition's entries, tombstones included."""
        return [
            entry for shard in self.shards(partition).values() for entry in shard.entries.values()
        ]

    def shard_of(self, record_id: str) -> str | None:
        """The name of the shard that holds a record or its tombstone."""
        owner = owner_of(record_id)
        if owner is None:
            return self._shard_names.get(record_id)
        names = (name for name, shard in self.shards(owner).items() if record_id in shard.entries)
        return next(names, None)

    def shards(self, partition: str) -> Mapping[str, Shard]:
        return self._shards.get(partition, _NO_SHARDS)

    def shard(self, name: str | None) -> Shard | None:
        return self.shards(partition_of(name)).get(name) if name else None

    def _current(self, kind: type[RecordT]) -> Collection[RecordT]:
        return cast(Collection[RecordT], self._records[kind].values())

    def _set_shard(self, name: str, shard: Shard | None) -> None:
        """Add or replace the shard of this name. None removes it."""
        partition = partition_of(name)
        if partition in ALWAYS_LOADED:
            self._list_records(name, shard.entries if shard else {})
        if shard is None:
            self._shards[partition].pop(name, None)
        else:
            self._shards[partition][name] = shard
        self.stale.discard(name)
        if shard is None or shard.segment is None:
            self.index.drop(name)
        else:
            self.index.put(name, shard.segment)
            if shard.segment.stale:
                self.stale.add(name)
        self._note_change()

    def _note_change(self) -> None:
        self.revision += 1
        self.views.clear()

    def _list_records(self, name: str, entries: Mapping[str, Entry]) -> None:
        replaced = self.shard(name)
        known = replaced.entries if replaced else {}
        # Deletion leaves a tombstone, so an entry leaves only a shard that was found damaged.
        for record_id in known.keys() - entries.keys():
            if self._shard_names.get(record_id) == name:
                self._list_record(record_id, known[record_id].record, None)
                del self._shard_names[record_id], self._unowned[record_id]
        for record_id, entry in entries.items():
            before = self._unowned.get(record_id)
            self._shard_names[record_id], self._unowned[record_id] = name, entry
            if entry is not before:
                self._list_record(record_id, before.record if before else None, entry.record)

    def _list_record(
        self, record_id: str, before: StoredRecord | None, after: StoredRecord | None
    ) -> None:
        if after == before:
            return
        if after is None:
            kind = type(before)
            del self._records[kind][record_id]
        else:
            kind = type(after)
            self._records[kind][record_id] = after
        self._kind_views[kind].follow(before, after)
