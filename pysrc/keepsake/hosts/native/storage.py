"""A vault in a folder: sealed rows in SQLite, with the key file beside them."""

import os
import sqlite3
from collections.abc import AsyncIterator, Collection, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, closing, contextmanager, suppress
from functools import cached_property
from pathlib import Path

from keepsake.errors import DamagedError, StorageError
from keepsake.hosts.native import lock
from keepsake.ports import Sealed

KEY_FILE = "keys.json"
DATABASE = "vault.sqlite"
RESERVE = "reserve"
LOCK = "lock"

_OWNER_ONLY_FILE = 0o600
_OWNER_ONLY_FOLDER = 0o700
_SCHEMA = """
    PRAGMA auto_vacuum = FULL;
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = FULL;
    CREATE TABLE IF NOT EXISTS rows (id TEXT PRIMARY KEY, sealed BLOB NOT NULL);
"""


class FolderStorage:
    def __init__(self, folder: Path) -> None:
        self._folder = folder.expanduser().absolute()

    def exists(self) -> bool:
        return any((self._folder / name).exists() for name in (KEY_FILE, DATABASE))

    @asynccontextmanager
    async def exclusive(self) -> AsyncIterator[None]:
        with _storage_errors():
            self._folder.mkdir(_OWNER_ONLY_FOLDER, parents=True, exist_ok=True)
            held = await lock.acquire(self._folder / LOCK)
        with closing(held):
            yield

    async def location(self) -> str:
        """A folder keeps its inode when it is renamed, which a path would not tell from a copy."""
        return str(self._folder.stat().st_ino)

    def known_key_file(self) -> None:
        """Nothing tells a process that another has written."""

    async def read_key_file(self) -> bytes | None:
        with _storage_errors(), suppress(FileNotFoundError):
            return (self._folder / KEY_FILE).read_bytes()
        return None

    async def write_key_file(self, data: bytes) -> None:
        draft = self._folder / f"{KEY_FILE}.new"
        with _storage_errors():
            draft.touch(_OWNER_ONLY_FILE)
            with draft.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(self._folder / KEY_FILE)
            self._flush_folder()

    async def row_ids(self) -> list[str]:
        with _storage_errors():
            return [row_id for (row_id,) in self._database.execute("SELECT id FROM rows")]

    async def read_rows(self, ids: Sequence[str]) -> list[bytes | None]:
        query = "SELECT CAST(sealed AS BLOB) FROM rows WHERE id = ?"
        with _storage_errors():
            found = [self._database.execute(query, (row_id,)).fetchone() for row_id in ids]
        return [row[0] if row else None for row in found]

    async def write_rows(self, rows: Mapping[str, Sealed], *, remove: Collection[str] = ()) -> None:
        with _storage_errors(), self._database as database:
            written = [(row_id, bytes(row)) for row_id, row in rows.items()]
            database.executemany("INSERT OR REPLACE INTO rows VALUES (?, ?)", written)
            database.executemany("DELETE FROM rows WHERE id = ?", [(each,) for each in remove])

    async def reserve(self, size: int) -> None:
        path = self._folder / RESERVE
        with _storage_errors():
            path.touch(_OWNER_ONLY_FILE)
            with path.open("ab") as file:
                if size == 0 or file.tell() > size:
                    file.truncate(size)
                else:
                    # SQLite gives the room of removed rows back only when it empties its log.
                    self._database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
                    # Zeros would take no room on a file system that compresses.
                    file.write(os.urandom(size - file.tell()))

    async def destroy(self) -> None:
        self.close()
        with _storage_errors():
            for pattern in (f"{KEY_FILE}*", f"{DATABASE}*", RESERVE):
                for path in list(self._folder.glob(pattern)):
                    path.unlink()

    def close(self) -> None:
        if database := self.__dict__.pop("_database", None):
            database.close()

    @cached_property
    def _database(self) -> sqlite3.Connection:
        path = self._folder / DATABASE
        # SQLite gives its journal the database's permissions.
        if not path.exists():
            path.touch(_OWNER_ONLY_FILE)
        database = sqlite3.connect(path)
        database.executescript(_SCHEMA)
        return database

    def _flush_folder(self) -> None:
        """Make the rename durable before the old rows go. Windows cannot open a folder."""
        if os.name == "posix":
            descriptor = os.open(self._folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)


@contextmanager
def _storage_errors() -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.OperationalError) as error:
        raise StorageError(
            f"The vault's folder cannot be used: {error}. Nothing was lost. Check that the "
            "disk has room and that you may write there, then try again."
        ) from error
    except sqlite3.DatabaseError as error:
        raise DamagedError("The vault's database is damaged. Restore a backup.") from error
