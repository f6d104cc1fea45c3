"""Named, sealed blobs that change together or not at all.

A commit seals each blob under a new salt into a new row, then replaces the key file. That
replacement is the commit point: before it the old rows and salts stand, and after it the old
salts are gone, so the old rows can never be opened again, wherever the disk has kept them.
"""

import asyncio
import hashlib
import secrets
from collections.abc import AsyncIterator, Callable, Collection, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import TypeVar

import msgspec

from keepsake.errors import DamagedError, LockedError, StorageError, SwappedError, VaultError
from keepsake.memory.records import new_id
from keepsake.ports import Cipher, Sealed, Storage
from keepsake.vault.credentials import Credential, Slot, unwrap, wrap
from keepsake.vault.key_file import KeyFile, Manifest, damaged_key_file, parse_key_file
from keepsake.vault.reserve import drawing_on_reserve, refill_reserve
from keepsake.vault.sealing import FORMAT_VERSION, Sealer, new_salt

ReadT = TypeVar("ReadT")

_SECRET_BYTES = 32
_READING_PARTS = 8


def row_id(salt: bytes) -> str:
    return hashlib.sha256(salt).hexdigest()[:32]


class Store:
    def __init__(self, storage: Storage, cipher: Cipher, sealer: Sealer) -> None:
        self._storage = storage
        self._cipher = cipher
        self.sealer = sealer
        self.manifest = Manifest(clock="", salts={})
        self.slots: dict[str, Slot] = {}
        self._key_file_seen: bytes | None = None
        self._turns = asyncio.Lock()
        self._holder: asyncio.Task[object] | None = None
        self._closed = False

    @classmethod
    async def create(
        cls, storage: Storage, cipher: Cipher, credentials: Sequence[Credential]
    ) -> "Store":
        vault, secret = new_id(), secrets.token_bytes(_SECRET_BYTES)
        slots = {each.slot: await wrap(cipher, each, vault, secret) for each in credentials}
        store = cls(storage, cipher, Sealer(await cipher.keys(secret), vault))
        async with storage.exclusive():
            if await storage.read_key_file() is not None or await storage.row_ids():
                raise VaultError("There is a vault here already. Open it, or choose another place.")
            await store._write_key_file(store.manifest, slots)
            await refill_reserve(storage)
        return store

    @classmethod
    async def open(cls, storage: Storage, cipher: Cipher, credential: Credential) -> "Store":
        async with storage.exclusive():
            key_file = parse_key_file(await storage.read_key_file())
        slot = key_file.slots.get(credential.slot)
        secret = await unwrap(cipher, credential, key_file.vault, slot)
        store = cls(storage, cipher, Sealer(await cipher.keys(secret), key_file.vault))
        async with store.exclusive():
            await drawing_on_reserve(storage, store._remove_orphans)
            await refill_reserve(storage)
        return store

    @asynccontextmanager
    async def exclusive(self) -> AsyncIterator[None]:
        """Hold the vault against every other task, tab and process, with a fresh `manifest`."""
        if self._holder is asyncio.current_task():
            yield
            return
        async with self._turns:
            self.require_open()
            async with self._storage.exclusive():
                self._holder = asyncio.current_task()
                try:
                    await self._read_key_file()
                    yield
                finally:
                    self._holder = None

    @property
    def is_current(self) -> bool:
        """Whether `manifest` is the latest for certain, with no change under way here."""
        known = self._storage.known_key_file()
        is_idle = not self._closed and not self._turns.locked()
        return is_idle and known is not None and known == self._key_file_seen

    def require_open(self) -> None:
        if self._closed:
            raise LockedError("The vault is locked. Open it again to go on.")

    async def read(self, names: Sequence[str], parse: Callable[[memoryview], ReadT]) -> list[ReadT]:
        """In a few parts at once, so that one is parsed while the next comes from the disk."""

        async def parsed(part: Sequence[str]) -> list[ReadT]:
            return list(map(parse, await self._read(part)))

        size = max(-(-len(names) // _READING_PARTS), 1)
        parts = (names[start : start + size] for start in range(0, len(names), size))
        return [each for part in await asyncio.gather(*map(parsed, parts)) for each in part]

    async def commit(
        self,
        blobs: Iterable[tuple[str, bytes]],
        drop: Collection[str],
        clock: str,
        *,
        deletes: bool = False,
    ) -> None:
        """A commit that `deletes` something may use the space that is held back for that."""
        old_salts = self.manifest.salts
        new_salts, sealing = {}, {}
        for name, blob in blobs:
            new_salts[name] = salt = new_salt()
            sealed = self.sealer.seal_for_storage(blob, purpose="shard", name=name, salt=salt)
            # A browser seals on another thread, while the next blob is made.
            sealing[row_id(salt)] = asyncio.ensure_future(sealed)
            await asyncio.sleep(0)
        rows = {row: await task for row, task in sealing.items()}
        if not new_salts and not drop:
            return
        kept = {name: salt for name, salt in old_salts.items() if name not in drop}
        write = partial(self._write, rows, Manifest(clock, kept | new_salts))
        await (drawing_on_reserve(self._storage, write) if deletes else write())
        stale = [row_id(old_salts[name]) for name in (*new_salts, *drop) if name in old_salts]
        # The commit stands whatever becomes of these rows, and the next unlock removes them too.
        with suppress(StorageError):
            remove = partial(self._storage.write_rows, {}, remove=stale)
            await drawing_on_reserve(self._storage, remove)
        if deletes:
            await refill_reserve(self._storage)

    async def location(self) -> str:
        async with self.exclusive():
            return await self._storage.location()

    async def verify(self, credential: Credential) -> bytes:
        """Return the vault's secret, which is otherwise never kept, if `credential` opens it."""
        slot = self.slots.get(credential.slot)
        return await unwrap(self._cipher, credential, self.sealer.vault, slot)

    async def set_credential(self, new: Credential, *, proof: Credential) -> None:
        async with self.exclusive():
            slot = await wrap(self._cipher, new, self.sealer.vault, await self.verify(proof))
            await self._write_slots(self.slots | {new.slot: slot})

    async def remove_slot(self, name: str) -> None:
        async with self.exclusive():
            if name in self.slots:
                slots = {kept: slot for kept, slot in self.slots.items() if kept != name}
                await self._write_slots(slots)

    async def destroy(self) -> None:
        async with self.exclusive():
            await self._storage.destroy()
            self._closed = True

    async def close(self) -> None:
        async with self._turns:
            self._closed = True

    async def _read_key_file(self) -> None:
        data = await self._storage.read_key_file()
        if data is not None and data == self._key_file_seen:
            return
        key_file = parse_key_file(data)
        plain = await self.sealer.open(
            key_file.manifest, purpose="manifest", name="", salt=key_file.salt
        )
        if plain is None:
            raise damaged_key_file()
        self.manifest = msgspec.json.decode(plain, type=Manifest)
        self.slots, self._key_file_seen = key_file.slots, data

    async def _write(self, rows: Mapping[str, Sealed], manifest: Manifest) -> None:
        await self._storage.write_rows(rows)
        try:
            await self._write_key_file(manifest, self.slots)
        except StorageError:
            # The new rows would keep a full disk full. Only the key file tells if they are needed.
            await self._read_key_file()
            await self._remove_orphans()
            raise

    async def _write_slots(self, slots: dict[str, Slot]) -> None:
        await drawing_on_reserve(self._storage, partial(self._write_key_file, self.manifest, slots))

    async def _write_key_file(self, manifest: Manifest, slots: dict[str, Slot]) -> None:
        salt = new_salt()
        plain = msgspec.json.encode(manifest)
        sealed = await self.sealer.seal(plain, purpose="manifest", name="", salt=salt)
        data = msgspec.json.encode(KeyFile(FORMAT_VERSION, self.sealer.vault, slots, salt, sealed))
        await self._storage.write_key_file(data)
        self.manifest, self.slots, self._key_file_seen = manifest, slots, data

    async def _remove_orphans(self) -> None:
        """Drop rows left by a crash on either side of a commit point."""
        stored = set(await self._storage.row_ids())
        listed = {row_id(salt) for salt in self.manifest.salts.values()}
        # A listed row that is absent means damage, and then nothing may be thrown away.
        if listed < stored:
            await self._storage.write_rows({}, remove=stored - listed)

    async def _read(self, names: Sequence[str]) -> list[memoryview]:
        rows = await self._storage.read_rows([row_id(self.manifest.salts[name]) for name in names])
        opened = await asyncio.gather(*map(self._open_row, names, rows))
        for row, plain in zip(rows, opened, strict=True):
            if plain is None:
                raise await self._diagnose(row)
        return [plain for plain in opened if plain is not None]

    async def _open_row(self, name: str, row: Sealed | None) -> memoryview | None:
        if row is None:
            return None
        salt = self.manifest.salts[name]
        return await self.sealer.open(row, purpose="shard", name=name, salt=salt)

    async def _diagnose(self, row: Sealed | None) -> VaultError:
        advice = "Keepsake changed nothing. Restore a backup."
        if row is None:
            return DamagedError(f"A sealed record is missing from this vault. {advice}")
        for name in self.manifest.salts:
            if await self._open_row(name, row) is not None:
                return SwappedError(f"Sealed records in this vault have been swapped. {advice}")
        return DamagedError(f"A sealed record is damaged: its bytes have changed. {advice}")
