"""Sealed rows: their ids, their second copies, and the disk space reserved for deleting them."""

import asyncio
import hashlib
import logging
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

from keepsake.errors import StorageError
from keepsake.ports import COPY_SUFFIX, Sealed, Storage
from keepsake.storage.sealing import Sealer, new_salt
from keepsake.storage.shard import ATTACHMENTS, CATALOG, partition_of

ReadT = TypeVar("ReadT")

SYNC_LINK = f"{ATTACHMENTS}/sync"
# A deletion writes before it frees space, so a full disk needs a reserve. This is room for the
# tombstones of 10,000 memories, with SQLite's log of them or Chromium's rounding up.
RESERVE_BYTES = 4 * 1024 * 1024


def row_id(salt: bytes) -> str:
    return hashlib.sha256(salt).hexdigest()[:32]


def row_ids(name: str, salt: bytes) -> list[str]:
    """The ids of a blob's rows. The catalog and sync's keys get two, as repair depends on them."""
    first = row_id(salt)
    is_copied = partition_of(name) == CATALOG or name == SYNC_LINK
    return [first, first + COPY_SUFFIX] if is_copied else [first]


def all_row_ids(salts: Iterable[tuple[str, bytes]]) -> set[str]:
    return {each for name, salt in salts for each in row_ids(name, salt)}


@dataclass(frozen=True)
class Rows:
    storage: Storage
    sealer: Sealer

    async def seal(
        self, blobs: Iterable[tuple[str, bytes]]
    ) -> tuple[dict[str, bytes], dict[str, Sealed]]:
        """Give each blob's new salt by its name, and the rows to store by their ids."""
        salts = {}
        sealing: dict[str, asyncio.Future[Sealed]] = {}
        for name, blob in blobs:
            salts[name] = salt = new_salt()
            sealed = self.sealer.seal_for_storage(blob, purpose="shard", name=name, salt=salt)
            # A browser seals on another thread, while the next blob is made.
            sealing |= dict.fromkeys(row_ids(name, salt), asyncio.ensure_future(sealed))
            await asyncio.sleep(0)
        return salts, {row: await task for row, task in sealing.items()}

    async def open(
        self, salts: Mapping[str, bytes], parse: Callable[[memoryview], ReadT]
    ) -> dict[str, ReadT]:
        """The plain bytes of the rows that open, by name."""
        rows = await self.storage.read_rows([row_id(salt) for salt in salts.values()])
        stored = (
            (name, salt, b"" if row is None else row)
            for (name, salt), row in zip(salts.items(), rows, strict=True)
        )
        plains = await self.sealer.open_all(stored, purpose="shard")
        opened = {}
        for (name, salt), plain in zip(salts.items(), plains, strict=True):
            if (found := await self.mend(name, salt) if plain is None else plain) is not None:
                opened[name] = parse(found)
        return opened

    async def mend(self, name: str, salt: bytes) -> memoryview | None:
        """Open any copy of a row, and write it over a copy that does not open."""
        ids = row_ids(name, salt)
        rows = await self.storage.read_rows(ids)
        plains = [await self._open_row(name, salt, row) for row in rows]
        bad = [each for each, plain in zip(ids, plains, strict=True) if plain is None]
        for row, plain in zip(rows, plains, strict=True):
            if row is not None and plain is not None:
                if bad:
                    logging.getLogger("keepsake").warning(
                        "One copy of %s was damaged. The other is whole and replaces it.", name
                    )
                    with suppress(StorageError):
                        await self.storage.write_rows(dict.fromkeys(bad, row))
                return plain
        return None

    async def _open_row(self, name: str, salt: bytes, row: Sealed | None) -> memoryview | None:
        if row is None:
            return None
        return await self.sealer.open(row, purpose="shard", name=name, salt=salt)


async def refill_reserve(storage: Storage) -> None:
    with suppress(StorageError):
        await storage.reserve(RESERVE_BYTES)


async def drawing_on_reserve(storage: Storage, write: Callable[[], Awaitable[None]]) -> None:
    """Run a write that needs room only briefly. If it fails, free the reserve and retry."""
    try:
        await write()
    except StorageError:
        await storage.reserve(0)
        try:
            await write()
        finally:
            await refill_reserve(storage)
