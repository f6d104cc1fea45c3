"""One vault's bytes: rows in IndexedDB, and the key file in the origin-private file system."""

from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from contextlib import asynccontextmanager

from keepsake.hosts.browser.bridge import (
    HeldBytes,
    bridge,
    copy_to_js,
    storage_errors,
    without_copying,
)
from keepsake.ports import Sealed


class BrowserStorage:
    def __init__(self, vault_id: str) -> None:
        self._vault_id = vault_id
        self._store = bridge.openStore(vault_id)
        self._key_file: bytes | None = None

    @asynccontextmanager
    async def exclusive(self) -> AsyncIterator[None]:
        lock = self._store.lock()
        try:
            with storage_errors():
                await lock.granted
            yield
        finally:
            lock.release()

    async def location(self) -> str:
        return self._vault_id

    def known_key_file(self) -> bytes | None:
        return self._key_file if self._store.keyFileIsUnchanged else None

    async def read_key_file(self) -> bytes | None:
        self._key_file = None
        with storage_errors():
            data = await self._store.readKeyFile()
        self._key_file = None if data is None else data.to_bytes()
        return self._key_file

    async def write_key_file(self, data: bytes) -> None:
        self._key_file = None
        with storage_errors():
            await self._store.writeKeyFile(copy_to_js(data))
        self._key_file = data

    async def row_ids(self) -> list[str]:
        with storage_errors():
            return list(await self._store.rowIds())

    async def read_rows(self, ids: Sequence[str]) -> Sequence[Sealed | None]:
        with storage_errors():
            rows = await self._store.readRows(copy_to_js(list(ids)))
        return [None if row is None else HeldBytes(row) for row in rows]

    async def write_rows(self, rows: Mapping[str, Sealed], *, remove: Collection[str] = ()) -> None:
        written = [(row_id, without_copying(row)) for row_id, row in rows.items()]
        with storage_errors():
            await self._store.writeRows(copy_to_js(written), copy_to_js(list(remove)))

    async def discard_rows(self, ids: Collection[str]) -> None:
        self._store.discardRows(copy_to_js(list(ids)))

    async def reserve(self, size: int) -> None:
        with storage_errors():
            await self._store.reserve(size)

    async def destroy(self) -> None:
        """Remove the key file, then the rows, the device key and the account's name."""
        with storage_errors():
            await self._store.destroy()
