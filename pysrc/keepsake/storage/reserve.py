"""Space held back so that a full disk can still be freed: a deletion writes before it frees."""

from collections.abc import Awaitable, Callable
from contextlib import suppress

from keepsake.errors import StorageError
from keepsake.ports import Storage

# Room for the tombstones of 10,000 memories, with SQLite's log of them or Chromium's rounding up.
RESERVE_BYTES = 4 * 1024 * 1024


async def refill_reserve(storage: Storage) -> None:
    with suppress(StorageError):
        await storage.reserve(RESERVE_BYTES)


async def drawing_on_reserve(storage: Storage, write: Callable[[], Awaitable[None]]) -> None:
    """Do a write that takes up no room for good. If it is refused, try again with the reserve."""
    try:
        await write()
    except StorageError:
        await storage.reserve(0)
        try:
            await write()
        finally:
            await refill_reserve(storage)
