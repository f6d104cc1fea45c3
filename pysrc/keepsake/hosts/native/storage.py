"""A vault in a folder: sealed rows in SQLite, with two copies of the key file beside them."""

import logging
import os
import sqlite3
from collections.abc import AsyncIterator, Collection, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, closing, contextmanager, suppress
from pathlib import Path

from keepsake.errors import DamagedError, StorageError, VaultError
from keepsake.hosts.native import lock
from keepsake.hosts.native.database import OWNER_ONLY_FILE, RowDatabase
from keepsake.ports import Sealed
from keepsake.storage.key_file import KeyFile, parse_key_file

KEY_FILE = "keys.json"
KEY_FILE_COPY = f"{KEY_FILE}.copy"
DATABASE = "vault.sqlite"
RESERVE = "reserve"
LOCK = "lock"

_OWNER_ONLY_FOLDER = 0o700


class FolderStorage:
    def __init__(self, folder: Path) -> None:
        self._folder = folder.expanduser().absolute()
        self._database = RowDatabase(self._folder / DATABASE)
        self._read_only = False
        self._has_reported_key_file = False

    def exists(self) -> bool:
        return any((self._folder / name).exists() for name in (KEY_FILE, KEY_FILE_COPY, DATABASE))

    @asynccontextmanager
    async def exclusive(self) -> AsyncIterator[None]:
        with _storage_errors():
            self._folder.mkdir(_OWNER_ONLY_FOLDER, parents=True, exist_ok=True)
            paths = (self._folder, self._folder / LOCK, self._folder / DATABASE)
            read_only = any(not os.access(path, os.W_OK) and path.exists() for path in paths)
            held = await lock.acquire(self._folder / LOCK, read_only=read_only)
        with closing(held):
            self._read_only = read_only
            self._database.begin(read_only=read_only)
            yield

    async def location(self) -> str:
        """A folder keeps its inode when it is renamed, which a path would not tell from a copy."""
        return str(self._folder.stat().st_ino)

    def known_key_file(self) -> bytes | None:
        """A commit is one rename, so no lock is needed. On Windows, reading would obstruct it."""
        if os.name != "posix":
            return None
        with suppress(OSError):
            data = self._read(KEY_FILE)
            return data if data == self._read(KEY_FILE_COPY) else None
        return None

    async def read_key_file(self) -> bytes | None:
        with _storage_errors():
            first, second = self._read(KEY_FILE), self._read(KEY_FILE_COPY)
            if first == second:
                return first
            main, copy = _intact(first), _intact(second)
            if copy and (main is None or self._supersedes(copy, main)):
                self._mend(KEY_FILE, second, is_damaged=True)
                return second
            # Format 1 keeps no copy, and the version that wrote it would leave one stale.
            if main and main.format > 1:
                self._mend(KEY_FILE_COPY, first, is_damaged=copy is None)
            return second if first is None else first

    async def write_key_file(self, data: bytes) -> None:
        with self._writing():
            drafts = {name: self._draft(name, data) for name in (KEY_FILE, KEY_FILE_COPY)}
            for name, draft in drafts.items():
                draft.replace(self._folder / name)
            self._flush_folder()

    async def row_ids(self) -> list[str]:
        with _storage_errors():
            return self._database.ids()

    async def read_rows(self, ids: Sequence[str]) -> list[bytes | None]:
        with _storage_errors():
            return self._database.read(ids)

    async def write_rows(self, rows: Mapping[str, Sealed], *, remove: Collection[str] = ()) -> None:
        with self._writing():
            self._database.write([(row_id, bytes(row)) for row_id, row in rows.items()], remove)

    async def discard_rows(self, ids: Collection[str]) -> None:
        await self.write_rows({}, remove=ids)

    async def reserve(self, size: int) -> None:
        path = self._folder / RESERVE
        with self._writing():
            path.touch(OWNER_ONLY_FILE)
            with path.open("ab") as file:
                if size == 0 or file.tell() > size:
                    file.truncate(size)
                else:
                    # SQLite gives the room of removed rows back only when it empties its log.
                    self._database.empty_log()
                    # Zeros would take no room on a file system that compresses.
                    file.write(os.urandom(size - file.tell()))

    async def destroy(self) -> None:
        self.close()
        with self._writing():
            for pattern in (f"{KEY_FILE}*", f"{DATABASE}*", RESERVE):
                for path in list(self._folder.glob(pattern)):
                    path.unlink()

    def close(self) -> None:
        self._database.close()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        if self._read_only:
            raise StorageError(
                f"The vault in {self._folder} is read-only, so nothing was saved. "
                "Make the folder and its files writable, or work on a copy."
            )
        with _storage_errors():
            yield

    def _read(self, name: str) -> bytes | None:
        try:
            # Every search reads this, and a Path and a buffer would treble the cost.
            with open(f"{self._folder}/{name}", "rb", buffering=0) as file:  # noqa: PTH123
                return file.read()
        except FileNotFoundError:
            return None
        except PermissionError:
            raise
        except OSError:
            # A bad sector.
            return b""

    def _supersedes(self, copy: KeyFile, main: KeyFile) -> bool:
        """Whether an older key file was put here without the rows that go with it."""
        is_newer = copy.vault == main.vault and copy.generation > main.generation
        return is_newer and (not copy.last_row or None not in self._database.read([copy.last_row]))

    def _mend(self, name: str, data: bytes | None, *, is_damaged: bool) -> None:
        """Rewrite one copy of the key file, which also erases old salts that a crash left in it."""
        if is_damaged and not self._has_reported_key_file:
            self._has_reported_key_file = True
            logging.getLogger("keepsake").warning(
                "%s was damaged, missing or out of date. Its other copy is used instead.", name
            )
        with suppress(StorageError), self._writing():
            self._draft(name, data or b"").replace(self._folder / name)

    def _draft(self, name: str, data: bytes) -> Path:
        draft = self._folder / f"{name}.new"
        draft.touch(OWNER_ONLY_FILE)
        with draft.open("wb") as file:
            file.write(data)
            # A copy that a power cut loses is made again, so a save does not wait for it.
            if name == KEY_FILE:
                file.flush()
                os.fsync(file.fileno())
        return draft

    def _flush_folder(self) -> None:
        """Make the rename durable before the old rows go. Windows cannot open a folder."""
        if os.name == "posix":
            descriptor = os.open(self._folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)


def _intact(data: bytes | None) -> KeyFile | None:
    with suppress(VaultError):
        if (key_file := parse_key_file(data)).is_intact:
            return key_file
    return None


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
