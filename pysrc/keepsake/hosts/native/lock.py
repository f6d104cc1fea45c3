"""A lock between processes, which the system releases if its holder dies.

It is SQLite's own, on an empty database: that works on every platform, and costs no import.
"""

import asyncio
import sqlite3
from pathlib import Path

_POLL_SECONDS = 0.005


async def acquire(path: Path) -> sqlite3.Connection:
    """Wait for the lock. Closing the connection releases it."""
    while True:
        connection = sqlite3.connect(path, timeout=0, isolation_level=None)
        try:
            # With no journal, taking the lock writes nothing, so it works on a full disk too.
            connection.execute("PRAGMA journal_mode = OFF")
            connection.execute("BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            connection.close()
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise
        else:
            return connection
        await asyncio.sleep(_POLL_SECONDS)
