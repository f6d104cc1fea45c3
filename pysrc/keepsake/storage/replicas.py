"""Reading a vault in the form in which sync and backups carry it to another."""

from collections.abc import AsyncIterator, Sequence

from msgspec import Struct

from keepsake.model.records import Content, DeviceSettings, passage_id
from keepsake.storage.embedded import Embedded, SegmentVectors
from keepsake.storage.entries import Entry
from keepsake.storage.record_store import RecordStore
from keepsake.storage.shard import ATTACHMENTS, CATALOG, MEMORIES, Shard, partition_of

LOCAL_RECORD = DeviceSettings().id


class Replica(Struct, frozen=True, omit_defaults=True):
    """An entry with its vectors. Encode it as JSON, since MessagePack drops time zones."""

    entry: Entry
    vectors: tuple[Embedded, ...] = ()


def shard_names(store: RecordStore) -> list[str]:
    """Every stored shard, loaded or not. Chats and documents come before what they own."""
    names = [name for name in store.sealed.manifest.salts if partition_of(name) != ATTACHMENTS]
    return sorted(
        names, key=lambda name: (partition_of(name) != CATALOG, partition_of(name) != MEMORIES)
    )


async def read_shard(store: RecordStore, name: str) -> Shard:
    """A shard, without keeping it in memory; empty if damaged. Call it inside `store.change()`."""
    if shard := store.shard(name):
        return shard
    found = await store.sealed.read_intact([name], Shard.from_bytes)
    return found.get(name) or Shard.of((), None)


def portable_entries(shard: Shard) -> list[Entry]:
    """A shard's entries and tombstones, without what belongs to this device alone."""
    return [entry for entry in shard.entries.values() if entry.id != LOCAL_RECORD]


def rows_of(shard: Shard, entry: Entry) -> Sequence[int]:
    """Where an entry's searchable texts are in its shard's segment."""
    ids = shard.segment.ids if shard.segment else ()
    if isinstance(entry.record, Content):
        first = passage_id(entry.id, 0)
        start = ids.index(first) if first in ids else len(ids)
        return range(start, min(start + len(entry.record.passages), len(ids)))
    return [ids.index(entry.id)] if entry.id in ids else []


def replicas_in(shard: Shard) -> list[Replica]:
    vectors = SegmentVectors(shard.segment)
    return [
        Replica(entry, tuple(vectors.of_rows(rows_of(shard, entry))))
        for entry in portable_entries(shard)
    ]


async def all_shards(store: RecordStore) -> AsyncIterator[tuple[str, Shard]]:
    """The whole vault. Call this inside `store.change()`, which locks out other writers."""
    for name in shard_names(store):
        yield name, await read_shard(store, name)
