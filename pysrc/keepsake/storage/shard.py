"""One sealed unit of storage: some records, and the index of their searchable text."""

import struct
from collections.abc import Iterable
from functools import cached_property

import msgspec
from msgspec import Struct

from keepsake.index.segment import Segment
from keepsake.model.records import Memory, owner_of
from keepsake.storage.entries import Entry, StoredRecord, sent_to
from keepsake.storage.views import Views

# Larger shards slow each change, which seals its whole shard again. Smaller ones slow unlocking.
MAX_ENTRIES = 128
# Past this size a shard takes no more records, or each later turn would seal a pasted book again.
FULL_BYTES = 2**20

CATALOG = "catalog"
MEMORIES = "memories"
ATTACHMENTS = "attachments"
"""Names in this partition are not shards but plain blobs, such as the state of sync."""

_LENGTH = struct.Struct("<Q")


def partition_for(record_id: str, record: StoredRecord | None) -> str:
    """The shards of one partition load together. A chat and a document each have their own."""
    return owner_of(record_id) or (MEMORIES if isinstance(record, Memory) else CATALOG)


def shard_name(partition: str, number: int) -> str:
    return f"{partition}/{number}"


def partition_of(shard: str) -> str:
    return shard.partition("/")[0]


class _Contents(Struct, frozen=True, omit_defaults=True):
    entries: list[Entry]
    sent_to_gateway: frozenset[str] = frozenset()
    """Format 1 noted here, without the gateway's address, what `Entry.gateways` now does."""


_decode = msgspec.json.Decoder(_Contents).decode


class Shard:
    """Its records are decoded when first read, since a search needs only the segment."""

    def __init__(self, contents: _Contents | bytes, segment: Segment | None) -> None:
        self._stored = contents
        self.segment = segment
        self.views = Views()
        """A shard never changes, so these last as long as it does."""

    @classmethod
    def of(cls, entries: Iterable[Entry], segment: Segment | None) -> "Shard":
        return cls(_Contents(list(entries)), segment)

    @classmethod
    def from_bytes(cls, data: memoryview) -> "Shard":
        """Index and records are copied apart, so the records' bytes can be freed once decoded."""
        (segment_size,) = _LENGTH.unpack_from(data)
        segment_end = _LENGTH.size + segment_size
        index = bytes(data[_LENGTH.size : segment_end])
        return cls(bytes(data[segment_end:]), Segment.from_bytes(index) if index else None)

    def to_bytes(self) -> bytes:
        segment = b"" if self.segment is None else self.segment.to_bytes()
        return b"".join((_LENGTH.pack(len(segment)), segment, self._encoded()))

    @property
    def room(self) -> int:
        """How many more entries it takes."""
        return MAX_ENTRIES - len(self.entries) if len(self._encoded()) < FULL_BYTES else 0

    @cached_property
    def entries(self) -> dict[str, Entry]:
        contents = self._decoded()
        entries = {entry.id: entry for entry in contents.entries}
        for record_id in contents.sent_to_gateway & entries.keys():
            entries[record_id] = sent_to(entries[record_id], [""])
        return entries

    def _encoded(self) -> bytes:
        stored = self._stored
        return stored if isinstance(stored, bytes) else msgspec.json.encode(stored)

    def _decoded(self) -> _Contents:
        if isinstance(self._stored, bytes):
            self._stored = _decode(self._stored)
        return self._stored
