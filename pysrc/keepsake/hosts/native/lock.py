"""A lock between processes, which the system releases if its holder dies.

It is SQLite's own, on an empty database: that works on every platform, and costs no import.
"""

import asyncio
import logging
import sqlite3
import time
from pathlib import Path

from keepsake.errors import VaultError

_POLL_SECONDS = 0.005
NOTICE_SECONDS = 2.0
# Restoring a backup of 25,000 passages holds the lock for under 2 seconds.
PATIENCE_SECONDS = 30.0


async def acquire(path: Path, *, read_only: bool = False) -> sqlite3.Connection:
    """Wait for the lock. Closing the connection releases it."""
    started, has_told = time.monotonic(), False
    while (connection := _try_to_lock(path, read_only)) is None:
        waited = time.monotonic() - started
        if waited >= NOTICE_SECONDS and not has_told:
            has_told = True
            logging.getLogger("keepsake").warning(
                "Waiting for another Keepsake program, which is using the vault in %s.", path.parent
            )
        elif waited >= PATIENCE_SECONDS:
            raise VaultError(
                f"Another Keepsake program is holding the vault in {path.parent}. Let it finish "
                "or, if it is suspended, resume or end it. Then try again."
            )
        await asyncio.sleep(_POLL_SECONDS)
    return connection


def _try_to_lock(path: Path, read_only: bool) -> sqlite3.Connection | None:
    if read_only and not path.exists():
        return sqlite3.connect(":memory:")
    address = f"{path.as_uri()}?mode={'ro' if read_only else 'rwc'}"
    connection = sqlite3.connect(address, timeout=0, isolation_level=None, uri=True)
    try:
        # With no journal, taking the lock writes nothing, so it works on a full disk too.
        connection.execute("PRAGMA journal_mode = OFF")
        connection.execute("BEGIN" if read_only else "BEGIN EXCLUSIVE")
        if read_only:
            # A read takes the shared lock, which keeps writers out.
            connection.execute("PRAGMA schema_version")
    except sqlite3.Error as error:
        connection.close()
        if error.sqlite_errorcode == sqlite3.SQLITE_NOTADB and not read_only:
            # The file should be empty, so whatever is in it is damage.
            path.write_bytes(b"")
        elif error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise
        return None
    return connection
