"""Named, sealed blobs that change together or not at all.

A commit seals each blob under a new salt into a new row, then replaces the key file. That
replacement is the commit point: before it the old rows and salts stand, and after it the old
salts are gone, so the old rows can never be opened again, wherever the disk has kept them.
"""

import asyncio
from collections.abc import (
    AsyncIterator,
    Callable,
    Collection,
    Iterable,
    Iterator,
    Mapping,
    Sequence,
)
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeVar

import msgspec
from msgspec import structs

from keepsake.errors import DamagedError, LockedError, StorageError, VaultError
from keepsake.model.records import new_id
from keepsake.ports import Cipher, Sealed, Storage
from keepsake.storage.credentials import Credential, DeviceKey, Slot, unwrap
from keepsake.storage.key_file import (
    FORMAT_VERSION,
    Damage,
    KeyFile,
    Manifest,
    damaged_key_file,
    parse_key_file,
)
from keepsake.storage.key_slots import KeySlots, new_secret
from keepsake.storage.migration import resealed
from keepsake.storage.recency import Recency
from keepsake.storage.rows import Rows, all_row_ids, drawing_on_reserve, refill_reserve, row_id
from keepsake.storage.sealing import Sealer, new_salt

ReadT = TypeVar("ReadT")

_READING_PARTS = 4
_LOCKED = "The vault is locked. Open it again to go on."
_KEYS_CHANGED = "This vault's passphrase or keys were changed elsewhere. Unlock it again."


class Written(NamedTuple):
    name: str
    blob: bytes
    recency: Recency | None = None


class SealedStore:
    def __init__(self, storage: Storage, keys: KeySlots) -> None:
        self._storage = storage
        self._keys = keys
        self.manifest = Manifest(clock="", salts={})
        self._sealers: dict[bytes, Sealer] = {}
        self._unreadable: set[bytes] = set()
        self._key_file_seen: bytes | None = None
        self._generation = 0
        self._task_lock = asyncio.Lock()
        self._holder: asyncio.Task[object] | None = None
        self._closed = ""

    @classmethod
    async def create(
        cls, storage: Storage, cipher: Cipher, credentials: Sequence[Credential]
    ) -> "SealedStore":
        keys = KeySlots(cipher, new_id(), credentials[0].slot, secret=new_secret())
        for credential in credentials:
            keys = await keys.adding(credential)
        store = cls(storage, keys)
        async with storage.exclusive():
            if await storage.read_key_file() is not None or await storage.row_ids():
                raise VaultError("There is a vault here already. Open it, or choose another place.")
            await store._write_key_file(Manifest("", {}, new_secret()), keys)
            await refill_reserve(storage)
        return store

    @classmethod
    async def open(cls, storage: Storage, cipher: Cipher, credential: Credential) -> "SealedStore":
        store = None
        async with storage.exclusive():
            data = await storage.read_key_file()
            key_file = parse_key_file(data)
            slot = key_file.slots.get(credential.slot)
            if slot and (slot.inherited or not slot.wrapped):
                store = cls(storage, KeySlots(cipher, key_file.vault, credential.slot))
                await store._upgrade(key_file, data, credential)
        # Argon2id is slow, so it runs outside the lock.
        store = store or cls(
            storage, await KeySlots.unlock(cipher, key_file.vault, key_file.slots, credential)
        )
        async with store.exclusive():
            with suppress(StorageError):
                await drawing_on_reserve(storage, store._remove_orphans)
            await refill_reserve(storage)
        return store

    @property
    def slots(self) -> Mapping[str, Slot]:
        return self._keys.slots

    @asynccontextmanager
    async def exclusive(self) -> AsyncIterator[None]:
        """Lock out every other task, tab and process, and bring `manifest` up to date."""
        if self._holder is asyncio.current_task():
            yield
            return
        async with self._task_lock:
            self.require_open()
            async with self._storage.exclusive():
                self._holder = asyncio.current_task()
                try:
                    if not self._has_latest_key_file:
                        await self._read_key_file()
                    yield
                finally:
                    self._holder = None

    @property
    def is_current(self) -> bool:
        """Whether `manifest` is the latest for certain, with no change under way here."""
        return not self._closed and not self._task_lock.locked() and self._has_latest_key_file

    @property
    def _has_latest_key_file(self) -> bool:
        known = self._storage.known_key_file()
        return known is not None and known == self._key_file_seen

    def require_open(self) -> None:
        if self._closed:
            raise LockedError(self._closed)

    async def read(self, names: Sequence[str], parse: Callable[[memoryview], ReadT]) -> list[ReadT]:
        """Raises unless every one of the blobs opens."""
        found = await self.read_intact(names, parse)
        if len(found) < len(names):
            raise DamagedError("Part of this vault is damaged, and was set aside. Try again.")
        return [found[name] for name in names]

    async def read_intact(
        self, names: Sequence[str], parse: Callable[[memoryview], ReadT]
    ) -> dict[str, ReadT]:
        """The blobs by name. One that does not open is left out, and joins `manifest.damaged`."""
        rows, salts = await self._rows(), self.manifest.salts
        names = [name for name in names if name in salts]
        # In a few parts at once, so that one is parsed while the next comes from the disk.
        size = max(-(-len(names) // _READING_PARTS), 1)
        parts = (names[start : start + size] for start in range(0, len(names), size))
        reads = (rows.open({name: salts[name] for name in part}, parse) for part in parts)
        done = await asyncio.gather(*reads)
        found = {name: each for part in done for name, each in part.items()}
        self._set_aside(salts[name] for name in names if name not in found)
        return found

    async def read_damaged(self, damage: Damage) -> memoryview | None:
        """A row that was set aside, if its bytes have been put back since."""
        return await (await self._rows()).mend(damage.name, damage.salt)

    async def check(self) -> None:
        """Read every copy of every row, so that `manifest.damaged` is complete."""
        async with self.exclusive():
            rows, salts = await self._rows(), self.manifest.salts
            self._set_aside([s for name, s in salts.items() if await rows.mend(name, s) is None])

    async def commit(
        self,
        written: Iterable[Written],
        drop: Collection[str],
        clock: str,
        damaged: tuple[Damage, ...],
        *,
        deletes: bool = False,
    ) -> None:
        """Write and drop blobs in one step.

        `damaged` is what stays set aside. A commit that `deletes` may use the disk reserve.
        """
        old, recency = self.manifest, {}

        def blobs() -> Iterator[tuple[str, bytes]]:
            for each in written:
                if each.recency:
                    recency[each.name] = each.recency
                yield each.name, each.blob

        new_salts, rows = await (await self._rows()).seal(blobs())
        if not new_salts and not drop and damaged == old.damaged:
            return
        salts = {name: salt for name, salt in old.salts.items() if name not in drop} | new_salts
        manifest = structs.replace(
            old,
            clock=clock,
            salts=salts,
            recency={name: each for name, each in old.recency.items() if name in salts} | recency,
            damaged=damaged,
        )
        write = partial(self._write, rows, manifest)
        await (drawing_on_reserve(self._storage, write) if deletes else write())
        stale = [(name, old.salts[name]) for name in (*new_salts, *drop) if name in old.salts]
        kept = {each.salt for each in damaged}
        stale += [(each.name, each.salt) for each in old.damaged if each.salt not in kept]
        # The commit stands whatever becomes of these rows, and the next unlock removes them too.
        with suppress(StorageError):
            remove = partial(self._storage.write_rows, {}, remove=all_row_ids(stale))
            discard = partial(self._storage.discard_rows, all_row_ids(stale))
            await drawing_on_reserve(self._storage, remove if deletes else discard)
        if deletes:
            await refill_reserve(self._storage)

    async def location(self) -> str:
        async with self.exclusive():
            return await self._storage.location()

    async def verify(self, credential: Credential) -> None:
        keys = self._keys
        await unwrap(keys.cipher, credential, keys.vault, keys.slots.get(credential.slot))

    async def set_credential(self, new: Credential, *, proof: Credential) -> None:
        """A new passphrase or recovery key comes with a new secret, which the old one never had."""
        async with self.exclusive():
            await self.verify(proof)
            keys = await self._keys.adding(new)
            if not isinstance(new, DeviceKey):
                # Format 1's secret, which the old credential gave, opens an inherited slot.
                if keys.slots[proof.slot].inherited:
                    keys = await keys.adding(proof)
                if (device := keys.slots.get(DeviceKey.slot)) and device.inherited:
                    keys = keys.without(DeviceKey.slot)
                keys = await keys.rotated()
            await self._write_slots(keys)

    async def remove_slot(self, name: str) -> None:
        async with self.exclusive():
            if name in self.slots:
                await self._write_slots(self._keys.without(name))

    async def destroy(self) -> None:
        async with self.exclusive():
            await self._storage.destroy()
            self._closed = _LOCKED

    async def close(self) -> None:
        async with self._task_lock:
            self._closed = _LOCKED

    async def _upgrade(self, key_file: KeyFile, data: bytes | None, credential: Credential) -> None:
        """Replace a slot that format 1 made and, in a vault of that format, all the rest."""
        cipher, vault, slots = self._keys.cipher, key_file.vault, key_file.slots
        if slots[credential.slot].wrapped:
            self._keys = await KeySlots.unlock(cipher, vault, slots, credential)
            await self._read_key_file()
            manifest = self.manifest
        else:
            secret = await unwrap(cipher, credential, vault, slots[credential.slot])
            if (found := await self._open_manifest(key_file, secret)) is None:
                raise damaged_key_file()
            self.manifest, self._key_file_seen = structs.replace(found, secret=secret), data
            self._keys = await KeySlots.inherit(cipher, vault, slots, credential.slot, secret)
            manifest = await resealed(await self._rows(), cipher, self.manifest)
        keys = await (await self._keys.adding(credential)).rotated()
        # A vault that cannot be written is read as it is, and its first write makes it format 2.
        with suppress(StorageError):
            await drawing_on_reserve(self._storage, partial(self._write_key_file, manifest, keys))

    async def _sealer(self, secret: bytes) -> Sealer:
        if secret not in self._sealers:
            self._sealers[secret] = Sealer(await self._keys.cipher.keys(secret), self._keys.vault)
        return self._sealers[secret]

    async def _rows(self) -> Rows:
        return Rows(self._storage, await self._sealer(self.manifest.secret))

    def _set_aside(self, salts: Iterable[bytes]) -> None:
        """Mark rows as damaged, in memory. The next commit stores that, so reading never writes."""
        self._unreadable.update(salts)
        self.manifest = self.manifest.setting_aside(self._unreadable)

    async def _open_manifest(self, key_file: KeyFile, secret: bytes) -> Manifest | None:
        sealer = await self._sealer(secret)
        plain = await sealer.open(
            key_file.manifest, purpose="manifest", name="", salt=key_file.salt
        )
        return None if plain is None else msgspec.json.decode(plain, type=Manifest)

    async def _read_key_file(self) -> None:
        data = await self._storage.read_key_file()
        if data is not None and data == self._key_file_seen:
            return
        key_file, keys = parse_key_file(data), self._keys
        manifest = await self._open_manifest(key_file, keys.secret)
        if manifest is None and key_file.is_intact:
            if (followed := await keys.following(key_file.slots)) is None:
                self._closed = _KEYS_CHANGED
                raise LockedError(_KEYS_CHANGED)
            keys, manifest = followed, await self._open_manifest(key_file, followed.secret)
        if manifest is None:
            raise damaged_key_file()
        self.manifest = manifest.setting_aside(self._unreadable)
        self._keys = replace(keys, slots=key_file.slots, public_keys=manifest.public_keys)
        self._key_file_seen, self._generation = data, key_file.generation

    async def _write(self, rows: Mapping[str, Sealed], manifest: Manifest) -> None:
        await self._storage.write_rows(rows)
        try:
            await self._write_key_file(manifest, self._keys, next(iter(rows), ""))
        except StorageError:
            # The new rows would keep a full disk full. Only the key file tells if they are needed.
            await self._read_key_file()
            await self._remove_orphans()
            raise

    async def _write_slots(self, keys: KeySlots) -> None:
        await drawing_on_reserve(self._storage, partial(self._write_key_file, self.manifest, keys))

    async def _write_key_file(self, manifest: Manifest, keys: KeySlots, last_row: str = "") -> None:
        manifest, salt = structs.replace(manifest, public_keys=keys.public_keys), new_salt()
        sealer, plain = await self._sealer(keys.secret), msgspec.json.encode(manifest)
        data = KeyFile(
            FORMAT_VERSION,
            vault=keys.vault,
            generation=self._generation + 1,
            last_row=last_row or next(map(row_id, manifest.salts.values()), ""),
            slots=keys.slots,
            salt=salt,
            manifest=await sealer.seal(plain, purpose="manifest", name="", salt=salt),
        ).to_bytes()
        await self._storage.write_key_file(data)
        self.manifest, self._keys, self._key_file_seen = manifest, keys, data
        self._generation += 1

    async def _remove_orphans(self) -> None:
        """Drop rows left by a crash on either side of a commit point."""
        stored, salts = set(await self._storage.row_ids()), self.manifest.salts
        # A listed row that is absent means damage, and then nothing may be thrown away.
        if self.manifest.damaged or not stored.issuperset(map(row_id, salts.values())):
            return
        if orphans := stored - all_row_ids(salts.items()):
            await self._storage.write_rows({}, remove=orphans)
