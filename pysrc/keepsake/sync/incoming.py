"""Merges one page from the relay, and checks the relay against the devices' checkpoint."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass, field

from keepsake.learning.merging import wording_without
from keepsake.model.records import owner_of
from keepsake.ports import Host
from keepsake.storage.change import Change
from keepsake.storage.entries import Entry
from keepsake.storage.merge import merge_replicas
from keepsake.storage.record_store import RecordStore
from keepsake.storage.replicas import Replica, shard_names
from keepsake.storage.shard import partition_of
from keepsake.storage.shard_cache import ALWAYS_LOADED
from keepsake.sync.codec import Codec
from keepsake.sync.group import GroupKeys
from keepsake.sync.marks import Mark, Marks, first_version_of, version_of
from keepsake.sync.protocol import Page, digest
from keepsake.sync.state import Draft, shard_versions


@dataclass(frozen=True)
class _RelayCopy:
    marks: Marks
    codec: Codec

    def has(self, record_id: str) -> bool:
        return self.marks.get(self.codec.blind(record_id)) is not None

    def has_version(self, entry: Entry) -> bool:
        mark = self.marks.get(self.codec.blind(entry.id))
        return mark is not None and mark.version == version_of(entry)


@dataclass
class Incoming:
    store: RecordStore
    host: Host
    draft: Draft
    is_complete: bool = False
    """Whether the relay's last page has been read."""
    _incomplete: set[str] = field(default_factory=set)
    """The partitions that lost a blob."""
    _unshared: set[str] = field(default_factory=set)
    """The ids whose edits, if any, the relay had not carried to or from this device."""

    async def read(self, page: Page) -> list[Replica]:
        """Note a page in the draft, and give its replicas."""
        if page.position < self.draft.link.position:
            self._repair_and_reread()
            return []
        if page.keyring is not None:
            await self._read_keyring(page.keyring)
        if self.draft.link.borrowed_token:
            self.draft.update(owes_roster=True)
        codec = await Codec.of(self.host.cipher, self.draft.link.group)
        opened = await asyncio.gather(*map(codec.open, page.blobs))
        marks = self.draft.marks
        for blob, replica in zip(page.blobs, opened, strict=True):
            if replica:
                self._note_if_unshared(replica.entry, marks.get(blob.id))
                marks.set(blob.id, Mark.of(replica, codec.witness(blob)))
                continue
            if lost := marks.get(blob.id):
                self._incomplete.update(_partitions(lost.owner))
            marks.set(blob.id, Mark(codec.witness(blob)) if blob.sealed else None)
            if blob.sealed:
                self._owe_repair()
        self.draft.update(position=page.position)
        if page.checkpoint is not None:
            await self._verify(codec, page.checkpoint)
            self.is_complete = True
        return [replica for replica in opened if replica]

    async def merge(self, change: Change, replicas: list[Replica]) -> None:
        """Merge the replicas, and mark each partition that is ahead of the relay as unsent."""
        codec = await Codec.of(self.host.cipher, self.draft.link.group)
        await merge_replicas(
            self.store,
            change,
            replicas,
            wording_without,
            unshared=self._unshared,
            is_complete=self.is_complete,
            relayed=_RelayCopy(self.draft.marks, codec),
        )
        ahead = set(self._incomplete)
        for entry in (replica.entry for replica in replicas):
            merged = change.entries.get(entry.id) or self.store.entry(entry.id) or entry
            if merged is not entry and version_of(merged) != version_of(entry):
                ahead.update(_partitions(owner_of(entry.id)))
        if ahead:
            names = (name for name in shard_names(self.store) if partition_of(name) in ahead)
            unsent = set(shard_versions(self.store, names).values())
            self.draft.update(sent=self.draft.link.sent - unsent)

    def _note_if_unshared(self, entry: Entry, known: Mark | None) -> None:
        living = known and (entry if entry.record else self.store.entry(entry.id))
        if known and living and known.version == first_version_of(living):
            self._unshared.add(entry.id)

    async def _read_keyring(self, keyring: bytes) -> None:
        link = self.draft.link
        published = await GroupKeys(self.host.cipher, link.group, link.identity).read(keyring)
        group = published or link.group
        if group.epoch == link.group.epoch:
            # Within an epoch devices only join, so an older list cannot hide one.
            group = group.including(link.group.devices)
        self.draft.update(
            group=group, keyring_digest=digest(keyring), owes_roster=group != published
        )

    async def _verify(self, codec: Codec, checkpoint: bytes) -> None:
        link = self.draft.link
        vouched = await codec.vouched(checkpoint, link.position, link.keyring_digest)
        if vouched == self.draft.marks.total:
            self.draft.update(rereading=False)
        elif link.rereading:
            self._owe_repair()
            self.draft.update(rereading=False)
        else:
            self._repair_and_reread()

    def _repair_and_reread(self) -> None:
        self._owe_repair()
        self.draft.reread()

    def _owe_repair(self) -> None:
        self.draft.update(owes_repair=True, repaired_at=self.host.clock.now())


def _partitions(owner: str | None) -> Iterable[str]:
    return [owner] if owner else ALWAYS_LOADED
