"""An open vault's records: loading them from the sealed store, and committing changes to it."""

from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Set
from contextlib import asynccontextmanager
from typing import Any

from msgspec import structs

from keepsake.ports import Clock
from keepsake.storage.change import Change
from keepsake.storage.entries import StoredRecord
from keepsake.storage.key_file import Damage
from keepsake.storage.recency import recency_of
from keepsake.storage.sealed_store import SealedStore, Written
from keepsake.storage.shard import Shard, partition_of
from keepsake.storage.shard_cache import ALWAYS_LOADED, ShardCache
from keepsake.storage.stamps import Stamper

# Bounds how many sealed bytes are in memory beside their plain ones.
_SHARDS_PER_READ = 64


class RecordStore(ShardCache):
    def __init__(self, sealed: SealedStore, clock: Clock) -> None:
        super().__init__()
        self.sealed = sealed
        self.on_commit: list[Callable[[Change], None]] = []
        """Called after each change made through this store."""
        self.on_update: list[Callable[[], None]] = []
        """Called whenever memory holds something new, whoever wrote it."""
        self.damaged: tuple[Damage, ...] = ()
        """The rows that were found not to open, and have been neither repaired nor given up."""
        self._stamper = Stamper(clock)
        self._wanted: set[str] = set(ALWAYS_LOADED)
        self._salts: dict[str, bytes] = {}
        self._caught_up_with: object = None

    async def refresh(self) -> None:
        """Load what other tabs and processes have committed."""
        if self.sealed.is_current and self.sealed.manifest is self._caught_up_with:
            return
        async with self.sealed.exclusive():
            await self._catch_up()

    async def load(self, owners: Iterable[str]) -> None:
        """Bring chats' turns or documents' passages into memory, and keep them fresh."""
        self.sealed.require_open()
        missing = set(owners) - self._wanted
        if not missing:
            return
        async with self.sealed.exclusive():
            await self._read_changed(self._wanted | missing)
            self._wanted |= missing

    def unload(self, owners: Iterable[str]) -> None:
        """Undo `load`, to free memory."""
        for owner in owners:
            self._wanted.discard(owner)
            for name in list(self.shards(owner)):
                self._set_shard(name, None)
                del self._salts[name]

    def is_loaded(self, owner: str) -> bool:
        return owner in self._wanted

    @asynccontextmanager
    async def change(self) -> AsyncIterator[Change]:
        """A transaction on the latest records, under the lock. It is committed on leaving."""
        async with self.sealed.exclusive():
            await self._catch_up()
            change = Change(self, self._stamper)
            yield change
            await self._commit(change)
            # Reading a shard that is not loaded may have found damage.
            await self._catch_up()

    async def update(self, kind: type[StoredRecord], record_id: str | None, **fields: Any) -> None:
        """Write these fields of one record, in a change of its own."""
        async with self.change() as change:
            change.update(self.require(kind, record_id), **fields)

    async def _catch_up(self) -> None:
        if self.sealed.manifest is not self._caught_up_with:
            await self._read_changed(self._wanted)

    async def _read_changed(self, partitions: set[str]) -> None:
        manifest = self.sealed.manifest
        changed = [
            name
            for name, salt in manifest.salts.items()
            if self._salts.get(name) != salt and partition_of(name) in partitions
        ]
        shards: dict[str, Shard] = {}
        for start in range(0, len(changed), _SHARDS_PER_READ):
            names = changed[start : start + _SHARDS_PER_READ]
            shards |= await self.sealed.read_intact(names, Shard.from_bytes)
        self._stamper.observe(manifest.clock)
        self._adopt(shards)

    async def _commit(self, change: Change) -> None:
        plan = change.plan()
        drop = self._stored_shards(plan.deleted)
        drop |= {name for name, blob in change.attachments.items() if blob is None}
        shards: dict[str, Shard] = {}

        def blobs() -> Iterator[Written]:
            for name, shard in plan.shards:
                shards[name] = shard
                yield Written(name, shard.to_bytes(), recency_of(shard))
            if self._stored_shards(set(map(partition_of, shards)) - self._wanted):
                raise RuntimeError("A change wrote to a chat or a document that it had not loaded.")
            yield from (
                Written(name, blob) for name, blob in change.attachments.items() if blob is not None
            )

        before = self.sealed.manifest
        damaged = tuple(
            structs.replace(each, recency=each.recency.outdated())
            if change.outdates(each)
            else each
            for each in before.damaged
            if each not in change.resolved
            and each.name not in change.attachments
            and partition_of(each.name) not in plan.deleted
        )
        await self.sealed.commit(
            blobs(), drop, self._stamper.latest, damaged, deletes=bool(plan.deleted)
        )
        if self.sealed.manifest is before:
            return
        self._wanted.update(map(partition_of, shards))
        self._adopt(shards)
        for listener in self.on_commit:
            listener(change)

    def _stored_shards(self, partitions: Set[str]) -> set[str]:
        names = self.sealed.manifest.salts if partitions else ()
        return {name for name in names if partition_of(name) in partitions}

    def _adopt(self, shards: dict[str, Shard]) -> None:
        """Match memory to the manifest in one step, so that no task sees half of a commit."""
        salts, revision = self.sealed.manifest.salts, self.revision
        for name in self._salts.keys() - salts.keys():
            self._set_shard(name, None)
            del self._salts[name]
        for name, shard in shards.items():
            self._set_shard(name, shard)
            self._salts[name] = salts[name]
        self._caught_up_with = self.sealed.manifest
        if self.sealed.manifest.damaged != self.damaged:
            self.damaged = self.sealed.manifest.damaged
            self._note_change()
        if self.revision != revision:
            for listener in self.on_update:
                listener()
