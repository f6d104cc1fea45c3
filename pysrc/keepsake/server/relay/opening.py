"""A relay on the database that a URL names."""

from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from pathlib import Path

from platformdirs import user_data_path

from keepsake.errors import InvalidInputError
from keepsake.server.access import Access
from keepsake.server.relay.app import Relay
from keepsake.server.relay.database import Database
from keepsake.server.relay.limits import Limits
from keepsake.server.relay.sqlite import Sqlite

_SQLITE = "sqlite:///"


@asynccontextmanager
async def open_relay(url: str, access: Access, limits: Limits) -> AsyncIterator[Relay]:
    async with aclosing(await _database(url)) as database:
        yield Relay(database, access, limits)


async def _database(url: str) -> Database:
    """PostgreSQL's URL, sqlite:///PATH or a path. Without any, a file in the data folder."""
    if url.startswith(("postgres://", "postgresql://")):
        return await _postgres(url)
    path = url.removeprefix(_SQLITE)
    if "://" in path:
        raise InvalidInputError(f"Give --database as postgresql://HOST/NAME or {_SQLITE}PATH.")
    return Sqlite(_file(path))


def _file(path: str) -> Path:
    if path:
        return Path(path).expanduser()
    # Beside the vault's folder, not in it: that one gets copied to other machines.
    return user_data_path("keepsake-relay", appauthor=False) / "relay.sqlite"


async def _postgres(url: str) -> Database:
    try:
        from keepsake.server.relay.postgres import Postgres
    except ImportError:
        raise InvalidInputError(
            "PostgreSQL needs a driver. Install it with: pip install 'keepsake[postgres]'"
        ) from None
    return await Postgres.connect(url)
