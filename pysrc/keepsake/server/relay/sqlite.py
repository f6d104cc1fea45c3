"""The relay's data in one file, for a single instance."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

from keepsake.server.relay.database import SCHEMA, DatabaseError, Listener, Row

_OWNER_ONLY_FOLDER = 0o700
# A write-ahead log would keep copies of dropped blobs; a truncated journal does not.
_SETTINGS = """
    PRAGMA auto_vacuum = FULL;
    PRAGMA journal_mode = TRUNCATE;
    PRAGMA synchronous = NORMAL;
    PRAGMA secure_delete = ON;
    PRAGMA foreign_keys = ON;
"""


@dataclass
class _SqliteTransaction:
    connection: sqlite3.Connection
    announced: list[str] = field(default_factory=list)
    skip_locked: str = ""

    async def run(self, query: str, *values: object) -> Sequence[Row]:
        return self.connection.execute(query.replace("$", "?"), values).fetchall()

    async def run_each(self, query: str, rows: Iterable[Row]) -> None:
        self.connection.executemany(query.replace("$", "?"), rows)

    async def announce(self, vault: str) -> None:
        self.announced.append(vault)


class Sqlite:
    """Queries run on the event loop: each is bounded by a page, and a thread would cost more."""

    def __init__(self, path: Path) -> None:
        self.listener: Listener = lambda _: None
        self._path = path
        self._connection: sqlite3.Connection | None = None
        self._one_at_a_time = asyncio.Lock()

    async def read(self, query: str, *values: object) -> Sequence[Row]:
        async with self.transaction(writes=False) as sql:
            return await sql.run(query, *values)

    @asynccontextmanager
    async def transaction(self, *, writes: bool) -> AsyncIterator[_SqliteTransaction]:
        try:
            async with self._one_at_a_time:
                with self._connected() as connection:
                    connection.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
                    transaction = _SqliteTransaction(connection)
                    yield transaction
        except (sqlite3.Error, OSError) as error:
            await self.aclose()
            raise DatabaseError(
                f"The relay cannot use {self._path}: {error}. Check the disk and the path. If the "
                "file is damaged, delete it: devices will refill it."
            ) from None
        for vault in transaction.announced:
            self.listener(vault)

    async def aclose(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _connected(self) -> sqlite3.Connection:
        """The file is made on first use, so nobody who leaves sync off has one."""
        if self._connection is None:
            self._path.parent.mkdir(_OWNER_ONLY_FOLDER, parents=True, exist_ok=True)
            self._connection = sqlite3.connect(self._path, isolation_level=None)
            self._connection.executescript(_SETTINGS + SCHEMA)
        return self._connection
