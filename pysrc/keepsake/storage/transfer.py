"""Entries with their vectors, out of one vault and into another. Sync and backups both use this."""

from collections.abc import AsyncIterator, Collection, Sequence

from msgspec import Struct

from keepsake.model.records import Content, DeviceSettings, owner_of
from keepsake.storage.change import Change
from keepsake.storage.embedded import Embedded, embedded_in
from keepsake.storage.entries import Entry
from keepsake.storage.record_store import RecordStore
from keepsake.storage.shard import ATTACHMENTS, CATALOG, MEMORIES, Shard, shelf_of

_LOCAL_RECORD = DeviceSettings().id


class Parcel(Struct, frozen=True, omit_defaults=True):
    """Encode it as JSON: MessagePack would drop its times' zones."""

    entry: Entry
    vectors: tuple[Embedded, ...] = ()


def shard_names(store: RecordStore) -> list[str]:
    """Every stored shard, loaded or not. Chats and documents come before what they own."""
    names = [name for name in store.sealed.manifest.salts if shelf_of(name) != ATTACHMENTS]
    return sorted(names, key=lambda name: (shelf_of(name) != CATALOG, shelf_of(name) != MEMORIES))


async def read_shard(store: RecordStore, name: str) -> Shard:
    """A shard, without keeping it in memory; empty if damaged. Call it inside `store.change()`."""
    if shard := store.shard(name):
        return shard
    found = await store.sealed.read_intact([name], Shard.from_bytes)
    return found.get(name) or Shard.of((), None)


def portable_entries(shard: Shard) -> list[Entry]:
    """Tombstones too, but not what belongs to this device alone."""
    return [entry for entry in shard.entries.values() if entry.id != _LOCAL_RECORD]


def rows_of(shard: Shard, entry: Entry) -> Sequence[int]:
    """Where an entry's searchable texts are in its shard's segment."""
    ids = shard.segment.ids if shard.segment else ()
    if isinstance(entry.record, Content):
        return range(len(ids))
    return [ids.index(entry.id)] if entry.id in ids else []


def parcel_of(shard: Shard, entry: Entry) -> Parcel:
    rows = rows_of(shard, entry)
    return Parcel(entry, tuple(embedded_in(shard.segment, rows)) if shard.segment else ())


async def all_parcels(store: RecordStore) -> AsyncIterator[Parcel]:
    """The whole vault. Call this inside `store.change()`, which holds it still."""
    for name in shard_names(store):
        shard = await read_shard(store, name)
        for entry in portable_entries(shard):
            yield parcel_of(shard, entry)


async def take_in(store: RecordStore, change: Change, parcels: Collection[Parcel]) -> None:
    """Merge parcels into a change, in any order and any number of times.

    A document's passages may come in an earlier change than the document. They are kept, and
    indexed when it comes, but their vectors are used only if they are offered again by then.
    """
    stored = {shelf_of(name) for name in store.sealed.manifest.salts}
    ids = [parcel.entry.id for parcel in parcels]
    late_owners = {each for each in ids if each in stored and store.entry(each) is None}
    await store.load(late_owners.union(filter(None, map(owner_of, ids))))
    for parcel in parcels:
        if parcel.entry.id != _LOCAL_RECORD:
            change.merge(parcel.entry)
            change.offer_vectors(parcel.entry.id, parcel.vectors)
