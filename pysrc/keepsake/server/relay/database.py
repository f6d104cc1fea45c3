"""What the relay needs of a database. The same SQL runs on SQLite and on PostgreSQL."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractAsyncContextManager
from typing import Any, Protocol, TypeAlias

from keepsake.errors import ServiceError

Row: TypeAlias = Sequence[Any]
Listener: TypeAlias = Callable[[str | None], None]
"""Is told which vault changed, or None if any may have."""

SCHEMA = """
    CREATE TABLE IF NOT EXISTS relay_vaults (
        id TEXT PRIMARY KEY,
        head BIGINT NOT NULL,
        used BIGINT NOT NULL,
        members BYTEA NOT NULL,
        checkpoint BYTEA NOT NULL,
        keyring BYTEA NOT NULL
    );
    CREATE TABLE IF NOT EXISTS relay_blobs (
        vault TEXT NOT NULL REFERENCES relay_vaults ON DELETE CASCADE,
        id BYTEA NOT NULL,
        sequence BIGINT NOT NULL,
        sealed BYTEA NOT NULL,
        PRIMARY KEY (vault, id)
    );
    CREATE INDEX IF NOT EXISTS relay_blobs_in_order ON relay_blobs (vault, sequence);
    CREATE TABLE IF NOT EXISTS relay_invitations (
        id BYTEA PRIMARY KEY,
        vault TEXT NOT NULL REFERENCES relay_vaults ON DELETE CASCADE,
        expires BIGINT NOT NULL,
        sealed BYTEA NOT NULL
    );
    CREATE INDEX IF NOT EXISTS relay_invitations_by_vault ON relay_invitations (vault);
    CREATE TABLE IF NOT EXISTS relay_lock (id INTEGER PRIMARY KEY);
"""


class DatabaseError(ServiceError):
    """The database cannot be reached or written."""


class Transaction(Protocol):
    skip_locked: str
    """Ends a SELECT that locks its rows, and passes over those that another writer holds."""

    async def run(self, query: str, *values: object) -> Sequence[Row]:
        """Parameters are written $1, $2 and so on."""

    async def run_each(self, query: str, rows: Iterable[Row]) -> None: ...

    async def announce(self, vault: str) -> None:
        """Once this commits, tell the listener of every relay on this database."""


class Database(Protocol):
    listener: Listener

    async def read(self, query: str, *values: object) -> Sequence[Row]:
        """One query, without the round trips of a transaction."""

    def transaction(self, *, writes: bool) -> AbstractAsyncContextManager[Transaction]:
        """One that only reads sees a single moment. A failure raises `DatabaseError`."""

    async def aclose(self) -> None: ...
