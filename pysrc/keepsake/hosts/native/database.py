"""A vault's rows in SQLite. A damaged file is rebuilt from the rows that can still be read."""

import logging
import os
import sqlite3
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar

from keepsake.hosts.native.salvage import PAGE_BYTES, salvaged_rows
from keepsake.ports import COPY_SUFFIX

ResultT = TypeVar("ResultT")

OWNER_ONLY_FILE = 0o600

# Copies have a table of their own, so that no page holds both a row and its copy.
_TABLES = ("rows", "copies")
_SCHEMA = f"""
    PRAGMA page_size = {PAGE_BYTES};
    PRAGMA auto_vacuum = FULL;
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = FULL;
    CREATE TABLE IF NOT EXISTS rows (id TEXT PRIMARY KEY, sealed BLOB NOT NULL);
"""
_COPIES = "CREATE TABLE IF NOT EXISTS copies (id TEXT PRIMARY KEY, sealed BLOB NOT NULL)"
# The statements are fixed, so a plain error means that the stored schema has changed.
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


class RowDatabase:
    """Use it only with the vault's lock held, after `begin`."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._connection: sqlite3.Connection | None = None
        self._identity: object = None
        self._read_only = False
        self._is_checked = False

    def begin(self, *, read_only: bool) -> None:
        """Reconnect if another process has rebuilt the file, or changed it while read-only here."""
        self._read_only = read_only
        if self._connection and self._identify() != self._identity:
            self.close()

    def ids(self) -> list[str]:
        def select(database: sqlite3.Connection) -> list[str]:
            queries = (f"SELECT CAST(id AS BLOB) FROM {table}" for table in _tables(database))
            found = (each for query in queries for (each,) in database.execute(query))
            return [each.decode(errors="replace") for each in found if each]

        return self._run(select)

    def read(self, ids: Sequence[str]) -> list[bytes | None]:
        def select(database: sqlite3.Connection) -> list[bytes | None]:
            found = [_select(database, each) for each in ids]
            # A damaged index hides rows without any error.
            if None in found and not self._is_checked:
                self._is_checked = True
                if database.execute("PRAGMA integrity_check(1)").fetchall() != [("ok",)]:
                    raise sqlite3.DatabaseError
            return found

        return self._run(select)

    def write(self, rows: Sequence[tuple[str, bytes]], remove: Collection[str]) -> None:
        self._run(lambda database: _write(database, rows, remove))

    def empty_log(self) -> None:
        self._run(lambda database: database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall())

    def close(self) -> None:
        connection, self._connection, self._is_checked = self._connection, None, False
        if connection:
            connection.close()

    def _run(self, work: Callable[[sqlite3.Connection], ResultT]) -> ResultT:
        try:
            return work(self._connection or self._connect())
        except (sqlite3.DatabaseError, UnicodeDecodeError, MemoryError) as error:
            code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
            # Without the right to write, SQLite cannot read a log that a crash left.
            if code not in _DAMAGE and not (self._read_only and code == sqlite3.SQLITE_CANTOPEN):
                raise
        return work(self._salvage())

    def _connect(self) -> sqlite3.Connection:
        if self._read_only:
            mode = "mode=ro" if self._beside("-wal").exists() else "immutable=1"
            return self._use(sqlite3.connect(f"{self._path.as_uri()}?{mode}", uri=True))
        return self._use(_open_to_write(self._path))

    def _use(self, connection: sqlite3.Connection) -> sqlite3.Connection:
        self._connection, self._identity = connection, self._identify()
        return connection

    def _identify(self) -> object:
        files = (self._path, self._beside("-wal")) if self._read_only else (self._path,)
        found = [file.stat() for file in files if file.exists()]
        return [(each.st_ino, self._read_only and each.st_mtime_ns) for each in found]

    def _salvage(self) -> sqlite3.Connection:
        """The damaged file is kept. Where nothing can be written, the rows are held in memory."""
        logging.getLogger("keepsake").warning(
            "%s is damaged. Its readable rows are being saved; then run `keepsake doctor`.",
            self._path,
        )
        if not self._read_only:
            with suppress(OSError, sqlite3.OperationalError):
                self._rebuild()
                return self._connect()
        memory = sqlite3.connect(":memory:")
        memory.executescript(_SCHEMA)
        _write(memory, salvaged_rows(self._path) if self._path.exists() else (), ())
        memory.execute("PRAGMA query_only = ON")
        self.close()
        return self._use(memory)

    def _rebuild(self) -> None:
        draft = self._beside(".new")
        for suffix in (".new", ".new-wal", ".new-shm"):
            self._beside(suffix).unlink(missing_ok=True)
        with closing(_open_to_write(draft)) as database:
            _write(database, salvaged_rows(self._path), ())
        self.close()
        kept = self._beside(".damaged")
        kept.unlink(missing_ok=True)
        # A link, as the database's name must never be missing. Not every file system has them.
        with suppress(OSError):
            os.link(self._path, kept)
        for suffix in ("-wal", "-shm"):
            self._beside(suffix).unlink(missing_ok=True)
        draft.replace(self._path)

    def _beside(self, suffix: str) -> Path:
        return self._path.with_name(self._path.name + suffix)


def _open_to_write(path: Path) -> sqlite3.Connection:
    # SQLite gives its journal the database's permissions.
    if not path.exists():
        path.touch(OWNER_ONLY_FILE)
    database = sqlite3.connect(path)
    try:
        database.executescript(_SCHEMA)
    except BaseException:
        database.close()
        raise
    return database


def _table(row_id: str) -> str:
    return _TABLES[row_id.endswith(COPY_SUFFIX)]


def _tables(database: sqlite3.Connection) -> Sequence[str]:
    """Format 1 has no copies, and is read without being written."""
    has_copies = database.execute("SELECT 1 FROM sqlite_master WHERE name = 'copies'").fetchone()
    return _TABLES if has_copies else _TABLES[:1]


def _select(database: sqlite3.Connection, row_id: str) -> bytes | None:
    table = _table(row_id)
    if table != _TABLES[0] and table not in _tables(database):
        return None
    query = f"SELECT CAST(sealed AS BLOB) FROM {table} WHERE id = ?"
    found = database.execute(query, (row_id,)).fetchall()
    return found[0][0] if found else None


def _write(
    database: sqlite3.Connection, rows: Iterable[tuple[str, bytes]], remove: Collection[str]
) -> None:
    with database:
        database.execute(_COPIES)
        for row in rows:
            database.execute(f"INSERT OR REPLACE INTO {_table(row[0])} VALUES (?, ?)", row)
        for row_id in remove:
            database.execute(f"DELETE FROM {_table(row_id)} WHERE id = ?", (row_id,))
