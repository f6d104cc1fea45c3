"""The relay's data in PostgreSQL, shared by any number of instances."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

import asyncpg

from keepsake.server.relay.database import SCHEMA, DatabaseError, Listener, Row

_CHANNEL = "keepsake_relay"
_MAX_CONNECTIONS = 10
_TIMEOUT_SECONDS = 30
_HEARTBEAT_SECONDS = 1
# An instance that hangs in a transaction must not keep a vault from the others.
_SESSION = {"idle_in_transaction_session_timeout": f"{_TIMEOUT_SECONDS}s"}
# Instances that start together would otherwise race to create the tables.
_CREATE = f"SELECT pg_advisory_xact_lock(hashtext('{_CHANNEL}')); {SCHEMA}"
_FAILURES = (asyncpg.PostgresError, asyncpg.InterfaceError, OSError)


@dataclass
class _PostgresTransaction:
    connection: asyncpg.Connection
    skip_locked: str = "FOR UPDATE SKIP LOCKED"

    async def run(self, query: str, *values: object) -> Sequence[Row]:
        rows: Sequence[Row] = await self.connection.fetch(query, *values)
        return rows

    async def run_each(self, query: str, rows: Iterable[Row]) -> None:
        await self.connection.executemany(query, rows)

    async def announce(self, vault: str) -> None:
        await self.connection.execute("SELECT pg_notify($1, $2)", _CHANNEL, vault)


class Postgres:
    def __init__(self, url: str, pool: asyncpg.Pool) -> None:
        self.listener: Listener = lambda _: None
        self._url = url
        self._pool = pool
        self._listening = asyncio.create_task(self._keep_listening())

    @classmethod
    async def connect(cls, url: str) -> "Postgres":
        try:
            pool = await asyncpg.create_pool(
                url,
                min_size=1,
                max_size=_MAX_CONNECTIONS,
                command_timeout=_TIMEOUT_SECONDS,
                server_settings=_SESSION,
                reset=_skip_reset,
            )
            await pool.execute(_CREATE)
        except (*_FAILURES, ValueError) as error:
            raise _failed(error) from None
        return cls(url, pool)

    async def read(self, query: str, *values: object) -> Sequence[Row]:
        async with self._connection() as connection:
            return await _PostgresTransaction(connection).run(query, *values)

    @asynccontextmanager
    async def transaction(self, *, writes: bool) -> AsyncIterator[_PostgresTransaction]:
        isolation = "read_committed" if writes else "repeatable_read"
        async with (
            self._connection() as connection,
            connection.transaction(isolation=isolation, readonly=not writes),
        ):
            yield _PostgresTransaction(connection)

    async def aclose(self) -> None:
        self._listening.cancel()
        await asyncio.wait([self._listening])
        self._pool.terminate()

    @asynccontextmanager
    async def _connection(self) -> AsyncIterator[asyncpg.Connection]:
        try:
            async with self._pool.acquire(timeout=_TIMEOUT_SECONDS) as connection:
                yield connection
        except _FAILURES as error:
            raise _failed(error) from None

    async def _keep_listening(self) -> None:
        while True:
            with suppress(*_FAILURES):
                await self._listen()
            await asyncio.sleep(_HEARTBEAT_SECONDS)

    async def _listen(self) -> None:
        connection = await asyncpg.connect(self._url, command_timeout=_TIMEOUT_SECONDS)
        try:
            await connection.add_listener(_CHANNEL, self._on_notification)
            # Whatever was announced while nobody listened is lost.
            self.listener(None)
            while True:
                await asyncio.sleep(_HEARTBEAT_SECONDS)
                await connection.execute("SELECT 1")
        finally:
            connection.terminate()

    def _on_notification(
        self, _connection: object, _process: int, _channel: str, vault: str
    ) -> None:
        self.listener(vault)


async def _skip_reset(_: asyncpg.Connection) -> None:
    """Replaces the pool's reset, a round trip that is needless as the relay leaves no state."""


def _failed(error: Exception) -> DatabaseError:
    """An error without the driver's message, which can quote the URL and its password."""
    return DatabaseError(
        f"The relay cannot use PostgreSQL ({type(error).__name__}). Check --database, and that "
        "the server is running."
    )
