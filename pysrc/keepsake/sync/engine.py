"""Brings a vault and the relay to the same state.

The store's lock is never held during a request. Each step drafts its result, and saves it only if
no other tab or process has changed the state meanwhile; otherwise it starts again.
"""

import asyncio
import secrets
from contextlib import suppress
from dataclasses import dataclass, replace

from keepsake.core import Core
from keepsake.errors import ServiceError
from keepsake.learning.merging import after_merge
from keepsake.model.records import Content, Memory, new_id, owner_of
from keepsake.storage.change import Change
from keepsake.storage.entries import ENTRY_FORMAT
from keepsake.storage.replicas import Replica
from keepsake.sync.client import REMOVED, GoneError, NotAdmittedError, OutdatedError, RelayClient
from keepsake.sync.codec import Codec
from keepsake.sync.group import DeviceGroup, GroupKeys
from keepsake.sync.incoming import Incoming
from keepsake.sync.marks import NO_TOTAL, Mark
from keepsake.sync.outgoing import Batch, next_batch
from keepsake.sync.protocol import Blob, Page, Pull, Push, digest, position_after
from keepsake.sync.state import Draft, Link, SyncState

_MAX_CONFLICTS = 30
_PAUSE_PER_CONFLICT_MS = 20
_MAX_REREADS = 3


@dataclass
class SyncReport:
    """What one sync did."""

    received: int = 0
    sent: int = 0
    repaired: bool = False
    """Whether the relay's copy was altered, rolled back or lost, and has been put right."""


def write_marker(change: Change) -> str:
    """Add a tombstone that only proves that this change was made, and give its id."""
    marker = new_id()
    change.delete(marker)
    return marker


class Engine:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._arrived: set[str] = set()
        """The memories that were pulled and are yet to be settled among this device's."""
        self._store = core.store
        self._host = core.host
        self.state = SyncState(core.store)

    def relay(self, link: Link) -> RelayClient:
        return RelayClient(self._host.http, link.url, link.group.vault, link.token)

    async def draft(self) -> Draft:
        async with self._store.change():
            return await self.state.draft()

    async def save(self, draft: Draft) -> None:
        async with self._store.change() as change:
            if self.state.is_current(draft):
                self.state.save(change, draft)

    async def run(self) -> SyncReport:
        report, conflicts = SyncReport(), 0
        while True:
            try:
                await self._pull(report)
                await self._settle_if_owed()
                await self._announce_format()
                while not await self._push_batch(report):
                    conflicts = 0
                return report
            except (OutdatedError, GoneError):
                if (conflicts := conflicts + 1) > _MAX_CONFLICTS:
                    raise
                # Devices that collided must not try again in step.
                pause = secrets.randbelow(_PAUSE_PER_CONFLICT_MS) * (conflicts - 1)
                await asyncio.sleep(pause / 1000)

    async def catch_up(self) -> None:
        """Pull without pushing: what waits here must not go out under keys about to be replaced."""
        await self._pull(SyncReport())

    async def schedule_reread(self) -> None:
        """Have the next run read everything again."""
        async with self._store.change() as change:
            draft = await self.state.draft()
            draft.reread()
            self.state.save(change, draft)

    async def create(self, link: Link) -> None:
        """Make an empty vault on the relay, for this link's group."""
        roster = await GroupKeys(self._host.cipher, link.group, link.identity).roster()
        codec = await Codec.of(self._host.cipher, link.group)
        checkpoint = await codec.checkpoint(NO_TOTAL, position_after(0, 0), digest(roster.keyring))
        relay = replace(self.relay(link), token=link.group.admission)
        await relay.create(Push(0, checkpoint, roster=roster))

    async def publish(self, draft: Draft, group: DeviceGroup) -> None:
        """Change the group on the relay first, so that two devices cannot both start an epoch."""
        draft.update(group=group, owes_roster=True)
        await self._send(draft, await Codec.of(self._host.cipher, group), Batch())

    async def _pull(self, report: SyncReport) -> None:
        early: list[Replica] = []
        rereads = 0
        while rereads <= _MAX_REREADS:
            draft = await self.draft()
            incoming = Incoming(self._store, self._host, draft)
            replicas = await self._read(incoming)
            async with self._store.change() as change:
                if not self.state.is_current(draft):
                    continue
                await incoming.merge(change, early + replicas)
                if change.entries:
                    draft.update(owes_settling=True)
                new = (each for each in change.entries if self._store.entry(each) is None)
                self._arrived.update(each for each in new if change.get(Memory, each))
                self.state.save(change, draft)
            report.received += len(change.entries)
            early = [replica for replica in early + replicas if self._awaits_document(replica)]
            if draft.link.position == 0:
                rereads += 1
            elif incoming.is_complete:
                return
        raise ServiceError("The relay keeps losing what it is given. Tell its operator.")

    async def _read(self, incoming: Incoming) -> list[Replica]:
        """Read one page, or all of them after pairing, since only the last shows a rollback."""
        draft, replicas = incoming.draft, list[Replica]()
        while page := await self._fetch(draft):
            replicas += await incoming.read(page)
            if incoming.is_complete or not draft.link.awaited_marker or not draft.link.position:
                break
        if marker := draft.link.awaited_marker:
            if not (incoming.is_complete and any(each.entry.id == marker for each in replicas)):
                raise ServiceError(
                    "The relay's copy is older than the pairing code, so nothing was taken from "
                    "it. Choose Check on the device that made the code, then make a new code."
                )
            draft.update(awaited_marker="")
        return replicas

    async def _announce_format(self) -> None:
        """After an update, stop the devices that lack it, and compare every shard again."""
        if self.state.link and self.state.link.format < ENTRY_FORMAT:
            async with self._store.change() as change:
                draft = await self.state.draft()
                write_marker(change)
                draft.update(format=ENTRY_FORMAT, sent=frozenset())
                self.state.save(change, draft)

    async def _unsent(self, draft: Draft) -> set[str]:
        """The memories that no other device can have seen."""
        codec = await Codec.of(self._host.cipher, draft.link.group)
        ids = (memory.id for memory in self._store.all(Memory))
        return {each for each in ids if draft.marks.get(codec.blind(each)) is None}

    async def _settle_if_owed(self) -> None:
        draft = await self.draft()
        if draft.link.owes_settling:
            arrived, self._arrived = self._arrived, set()
            await after_merge(self._core, await self._unsent(draft) if arrived else (), arrived)
            draft.update(owes_settling=False)
            await self.save(draft)

    async def _fetch(self, draft: Draft) -> Page | None:
        """The next page, or None after starting again on a relay that has lost the vault."""
        link = draft.link
        try:
            page = await self._pull_with_any_token(draft)
        except NotAdmittedError:
            if link.awaited_marker:
                # The pages that were read so far are not merged, so they must not count as read.
                draft.reread()
            draft.update(refused=True)
            await self.save(draft)
            raise
        except GoneError:
            # A removed device must not bring back the list of devices that it was on.
            if link.refused:
                raise NotAdmittedError(REMOVED) from None
            with suppress(OutdatedError):
                await self.create(link)
            draft.reread()
            draft.update(owes_repair=True, repaired_at=self._host.clock.now())
            return None
        if page.checkpoint is None and page.position <= link.position:
            raise ServiceError("The relay's answers lead nowhere. Tell its operator.")
        draft.update(refused=False)
        return page

    async def _pull_with_any_token(self, draft: Draft) -> Page:
        """Pull with whichever token works.

        A relay that was refilled or rolled back may not know this device. The shared token of its
        epoch gets the device back on the list, unless the keys have been rotated without it.
        """
        link = draft.link
        shared = [link.group.shared_token(epoch) for epoch in range(link.group.epoch + 1)]
        for token in dict.fromkeys([link.token, link.identity.token, *reversed(shared)]):
            with suppress(NotAdmittedError):
                relay = replace(self.relay(link), token=token)
                page = await relay.pull(Pull(link.position, link.keyring_digest))
                draft.update(borrowed_token="" if token == link.identity.token else token)
                return page
        raise NotAdmittedError(REMOVED)

    def _awaits_document(self, replica: Replica) -> bool:
        is_content = isinstance(replica.entry.record, Content)
        return is_content and self._store.entry(owner_of(replica.entry.id) or "") is None

    async def _push_batch(self, report: SyncReport) -> bool:
        """Return whether the relay now has everything."""
        async with self._store.change():
            draft = await self.state.draft()
            if draft.link.rereading:
                raise OutdatedError("Another tab is reading the relay again. Try again.")
            codec = await Codec.of(self._host.cipher, draft.link.group)
            batch = await next_batch(self._store, draft, codec)
        report.repaired |= draft.link.owes_repair
        if batch.replicas or batch.drops or draft.link.owes_roster or draft.link.owes_repair:
            await self._send(draft, codec, batch)
            report.sent += len(batch.replicas)
        draft.update(sent=frozenset(batch.sent))
        await self.save(draft)
        return batch.is_last

    async def _send(self, draft: Draft, codec: Codec, batch: Batch) -> None:
        link, roster = draft.link, None
        blobs = await asyncio.gather(
            *(codec.seal(each.id, each.encoded) for each in batch.replicas)
        )
        for outgoing, blob in zip(batch.replicas, blobs, strict=True):
            draft.marks.set(blob.id, Mark.of(outgoing.replica, codec.witness(blob)))
        for blob_id in batch.drops:
            draft.marks.set(blob_id, None)
            blobs.append(Blob(blob_id, b""))
        if link.owes_roster:
            roster = await GroupKeys(self._host.cipher, link.group, link.identity).roster()
            draft.update(keyring_digest=digest(roster.keyring), borrowed_token="")
        position = position_after(link.position, len(blobs))
        checkpoint = await codec.checkpoint(draft.marks.total, position, draft.link.keyring_digest)
        try:
            await self.relay(link).push(Push(link.position, checkpoint, blobs, roster))
        except NotAdmittedError:
            # The relay may have been refilled since the pull. Only a pull tells that from removal.
            raise OutdatedError("The relay's list of devices has changed. Try again.") from None
        draft.update(position=position, owes_roster=False, owes_repair=False)
