"""Which record of this vault each record of a backup stands for."""

import hashlib
from collections.abc import Hashable, Iterable, Mapping

from msgspec import structs

from keepsake.model import records
from keepsake.model.references import with_ids_replaced
from keepsake.storage.change import StoredT
from keepsake.storage.entries import Entry, StoredRecord, outlives
from keepsake.storage.record_store import RecordStore
from keepsake.storage.replicas import Replica
from keepsake.storage.shard_cache import ALWAYS_LOADED

# The fields that make two records the same thing to the user, though they were made apart.
_IDENTITIES: dict[type, tuple[str, ...]] = {
    records.Organization: ("name",),
    records.Profile: ("place", "name"),
    records.Project: ("place", "name"),
    records.Connection: ("name", "url", "model", "level"),
    records.Memory: ("place", "level", "state", "text"),
    records.Convention: ("place", "level", "state", "text"),
    records.Document: ("place", "name", "size", "chunks", "workbench"),
}
_PLACES_FIRST = {records.Organization: 0, records.Profile: 1, records.Project: 2}


class Renaming(dict[str, str]):
    """The ids that a backup's records have in this vault, where those differ."""

    def id(self, record_id: str) -> str:
        owner, separator, name = record_id.partition("/")
        return self.get(owner, owner) + separator + name

    def replica(self, replica: Replica) -> Replica:
        """The replica under its id here. Its references change later, under a new stamp."""
        entry, new_id = replica.entry, self.id(replica.entry.id)
        if entry.record is None or new_id == entry.id:
            return replica
        entry = structs.replace(entry, id=new_id, record=structs.replace(entry.record, id=new_id))
        vectors = (
            structs.replace(each, ids=list(map(self.id, each.ids))) for each in replica.vectors
        )
        return Replica(entry, tuple(vectors))

    def references(self, record: StoredT) -> StoredT:
        """The record with every id in it renamed."""
        return with_ids_replaced(record, self.id) if self else record


class IdMapping:
    def __init__(self, store: RecordStore, saved: Mapping[str, Entry]) -> None:
        self._store = store
        self.renaming = Renaming()
        self.duplicates: set[str] = set()
        """Saved records that this vault has made for itself too, such as its own "Personal"."""
        self.absent: dict[str, StoredRecord] = {}
        """Saved records, of those that have no owner, for which this vault has nothing."""
        own = (entry for entry in unowned_entries(store) if entry.id not in saved)
        self._by_identity = {
            _identity(each): each.id
            for each in _records(own)
            if not getattr(each, "merged_into", None)
        }
        unowned = _records(each for each in saved.values() if not records.owner_of(each.id))
        for record in sorted(unowned, key=_depth):
            self._match(record, saved[record.id])

    def _match(self, record: StoredRecord, saved: Entry) -> None:
        here = record.id
        while (entry := self._store.entry(here)) and entry.record is None:
            if outlives(saved, entry):
                break
            here = _restored_id(here)
        if entry is None:
            if duplicate := self._by_identity.get(_identity(self.renaming.references(record))):
                self.duplicates.add(record.id)
                here = duplicate
            else:
                self.absent[record.id] = record
        if here != record.id:
            self.renaming[record.id] = here


def unowned_entries(store: RecordStore) -> list[Entry]:
    return [entry for partition in ALWAYS_LOADED for entry in store.entries(partition)]


def _records(entries: Iterable[Entry]) -> list[StoredRecord]:
    return [entry.record for entry in entries if entry.record]


def _depth(record: StoredRecord) -> int:
    """Sorts places before the records in them, which are matched by their place."""
    return _PLACES_FIRST.get(type(record), len(_PLACES_FIRST))


def _restored_id(record_id: str) -> str:
    """The id under which a deleted record returns: the same each time, and on every device."""
    return hashlib.sha256(f"restored:{record_id}".encode()).hexdigest()[: records.ID_LENGTH]


def _identity(record: StoredRecord) -> Hashable:
    values = {field: getattr(record, field) for field in _IDENTITIES.get(type(record), ("id",))}
    if "name" in values:
        values["name"] = values["name"].casefold()
    return (type(record), *values.values())
