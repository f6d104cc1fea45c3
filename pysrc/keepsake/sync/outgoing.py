"""Finds what the relay lacks by comparing what is stored with the marks.

There is no outbox that a crash, another tab or a restore could leave out of step.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

import msgspec

from keepsake.model.records import owner_of
from keepsake.storage.embedded import SegmentVectors
from keepsake.storage.record_store import RecordStore
from keepsake.storage.replicas import (
    Replica,
    portable_entries,
    read_shard,
    rows_of,
    shard_names,
)
from keepsake.storage.shard import Shard
from keepsake.sync.codec import Codec
from keepsake.sync.marks import Marks, version_of
from keepsake.sync.protocol import PAGE_BLOBS, PAGE_BYTES
from keepsake.sync.state import Draft, shard_versions

# Bounds how long the vault is held against the user's own writes.
_SHARDS_PER_BATCH = 128
# Padding adds up to an eighth, and up to 1.5 kB to a small blob.
_BATCH_BYTES = PAGE_BYTES // 2
_BATCH_BLOBS = PAGE_BLOBS // 2


@dataclass(frozen=True)
class Outgoing:
    id: bytes
    replica: Replica
    encoded: bytes


@dataclass
class Batch:
    replicas: list[Outgoing] = field(default_factory=list)
    drops: list[bytes] = field(default_factory=list)
    size: int = 0
    sent: set[str] = field(default_factory=set)
    """`Link.sent`, once the relay has this batch."""
    is_last: bool = False

    @property
    def is_full(self) -> bool:
        return self.size >= _BATCH_BYTES or len(self.replicas) + len(self.drops) >= _BATCH_BLOBS


async def next_batch(store: RecordStore, draft: Draft, codec: Codec) -> Batch:
    """Call this with the store's lock held. Drops go first, as they make room on a full relay."""
    stored = shard_versions(store, shard_names(store))
    batch = Batch(sent=set(stored.values()) & draft.link.sent)
    batch.drops = _unwanted(store, draft.marks)[:_BATCH_BLOBS]
    if batch.drops:
        return batch
    unsent = [name for name, version in stored.items() if version not in batch.sent]
    for name in unsent[:_SHARDS_PER_BATCH]:
        for outgoing in _differences(store, await read_shard(store, name), draft.marks, codec):
            if batch.is_full:
                return batch
            batch.replicas.append(outgoing)
            batch.size += len(outgoing.encoded)
        batch.sent.add(stored[name])
    batch.is_last = len(unsent) <= _SHARDS_PER_BATCH
    return batch


def _unwanted(store: RecordStore, marks: Marks) -> list[bytes]:
    """The blobs to drop from the relay: damaged ones, and those of deleted chats and documents."""
    owners = {mark.owner for _, mark in marks}
    deleted = {owner for owner in owners if owner and store.is_deleted(owner)}
    return [blob_id for blob_id, mark in marks if not mark.version or mark.owner in deleted]


def _differences(
    store: RecordStore, shard: Shard, marks: Marks, codec: Codec
) -> Iterator[Outgoing]:
    segment, vectors = shard.segment, SegmentVectors(shard.segment)
    lacking = {model: set(segment.lacking(model)) for model in segment.models} if segment else {}
    for entry in portable_entries(shard):
        if store.is_deleted(owner_of(entry.id) or ""):
            continue
        # Vectors travel once a record has them all, not with each batch of a long document.
        rows = rows_of(shard, entry)
        models = {model for model, gaps in lacking.items() if rows and gaps.isdisjoint(rows)}
        blob_id = codec.blind(entry.id)
        mark = marks.get(blob_id)
        if mark is None or mark.version != version_of(entry) or not models <= set(mark.models):
            whole = (each for each in vectors.of_rows(rows) if each.model in models)
            replica = Replica(entry, tuple(whole))
            yield Outgoing(blob_id, replica, msgspec.json.encode(replica))
