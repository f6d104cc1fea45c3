"""The real relay for tests: in a thread, or as the `keepsake` command."""

import asyncio
import os
import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing, contextmanager

from keepsake.server.access import Access, HostCheck
from keepsake.server.relay.app import Relay
from keepsake.server.relay.limits import Limits
from keepsake.server.relay.sqlite import Sqlite
from tests.support.servers import serving


class LocalRelay:
    """A relay on SQLite, whose operator looks into the file and meddles with it."""

    def __init__(self, folder, access=None, limits=None):
        self.path = folder / "relay.sqlite"
        self._access = access or Access()
        self._relay = Relay(Sqlite(self.path), self._access, limits or Limits())

    def __enter__(self):
        self._stack = ExitStack()
        app = HostCheck(self._relay.app(), self._access)
        self.url = self._stack.enter_context(serving(app, self._relay.release))
        return self

    def __exit__(self, *_):
        self._stack.close()

    def sql(self, query, *values):
        with closing(sqlite3.connect(self.path)) as database, database:
            database.execute("PRAGMA foreign_keys = ON")
            return database.execute(query, values).fetchall()

    def blobs(self):
        """Sealed bytes by blinded id, oldest first."""
        query = "SELECT id, sealed FROM relay_blobs WHERE length(sealed) > 0 ORDER BY sequence"
        return dict(self.sql(query))

    def put(self, blob_id, sealed):
        self.sql("UPDATE relay_blobs SET sealed = ? WHERE id = ?", sealed, blob_id)

    def snapshot(self):
        copy = sqlite3.connect(":memory:")
        with closing(sqlite3.connect(self.path)) as database:
            database.backup(copy)
        return copy

    def roll_back_to(self, snapshot):
        with closing(sqlite3.connect(self.path)) as database:
            snapshot.backup(database)

    def bytes_on_disk(self):
        return b"".join(path.read_bytes() for path in self.path.parent.glob("relay.sqlite*"))


@contextmanager
def running(command, *arguments, **environment):
    """Run `keepsake COMMAND` on a free port. The process that this gives has a `url`."""
    with subprocess.Popen(
        [sys.executable, "-m", "keepsake", command, "--port", "0", *map(str, arguments)],
        env={**os.environ, **environment},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        try:
            first_line = process.stdout.readline()
            assert " is at " in first_line, first_line + process.stdout.read()
            process.url = first_line.split()[-1]
            yield process
        finally:
            process.kill()


async def sync(*vaults):
    """Twice around, so that each has all the others' changes."""
    for vault in (*vaults, *vaults):
        await vault.sync()


async def facts(vault, **place):
    return sorted(memory.text for memory in await vault.memory(level="encrypted", **place).all())


def device_names(vault):
    return [device.name for device in vault.syncing.status.devices]


async def eventually(condition, seconds=30):
    async with asyncio.timeout(seconds):
        while not await condition():  # noqa: ASYNC110 (nothing signals what a test looks for)
            await asyncio.sleep(0.02)
