"""What this device knows the relay to hold. What is unsent is whatever differs from it."""

from collections.abc import Iterator, Mapping, Sequence

import msgspec
from msgspec import Struct

from keepsake.model.records import owner_of
from keepsake.storage.entries import Entry
from keepsake.storage.replicas import Replica
from keepsake.sync.protocol import ID_BYTES, digest

BUCKETS = 64
"""Marks are stored in this many blobs, so that one change rewrites few of them."""
NO_TOTAL = bytes(ID_BYTES)


class Mark(Struct, frozen=True, array_like=True):
    witness: bytes
    """A keyed hash of one version of a blob."""
    version: bytes = b""
    """Empty for a blob that does not open."""
    owner: str | None = None
    models: tuple[str, ...] = ()
    """Those whose vectors it carries."""

    @classmethod
    def of(cls, replica: Replica, witness: bytes) -> "Mark":
        models = tuple(each.model for each in replica.vectors)
        return cls(witness, version_of(replica.entry), owner_of(replica.entry.id), models)


Bucket = Mapping[bytes, Mark]


def version_of(entry: Entry) -> bytes:
    """A digest of an entry's stamps. Every write has its own, so equal ones mean equal records."""
    stamps = (entry.clock, entry.edits, entry.levels, entry.record is None)
    # Left out when empty, so that the marks which format 1 stored still hold.
    unstamped = filter(None, (entry.purge_due, entry.gateways))
    return digest(msgspec.msgpack.encode((*stamps, *unstamped), order="deterministic"))


def first_version_of(entry: Entry) -> bytes:
    """The version that it had before any edit."""
    return version_of(Entry(entry.id, entry.clock, entry.record))


class Marks:
    """A working copy: changing it leaves the buckets that it was made from alone."""

    def __init__(self, buckets: Sequence[Bucket], total: bytes) -> None:
        self._buckets = list(buckets)
        self.changed: dict[int, dict[bytes, Mark]] = {}
        self.total = total
        """The exclusive or of every witness."""

    def __iter__(self) -> Iterator[tuple[bytes, Mark]]:
        for bucket in self._buckets:
            yield from bucket.items()

    def get(self, blob_id: bytes) -> Mark | None:
        return self._buckets[blob_id[0] % BUCKETS].get(blob_id)

    def set(self, blob_id: bytes, mark: Mark | None) -> None:
        number = blob_id[0] % BUCKETS
        if number not in self.changed:
            self._buckets[number] = self.changed[number] = dict(self._buckets[number])
        bucket = self.changed[number]
        for each in filter(None, (bucket.pop(blob_id, None), mark)):
            total = int.from_bytes(self.total) ^ int.from_bytes(each.witness)
            self.total = total.to_bytes(ID_BYTES)
        if mark:
            bucket[blob_id] = mark

    def clear(self) -> None:
        for blob_id, _ in list(self):
            self.set(blob_id, None)
