"""A real PostgreSQL of the test's own, on loopback."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.servers import LOOPBACK, free_port


def _programs():
    """Debian keeps the server's programs off PATH."""
    on_path = shutil.which("initdb")
    found = [Path(on_path)] if on_path else sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    return found[-1].resolve().parent if found else None


PROGRAMS = _programs()
needs_postgres = pytest.mark.skipif(not PROGRAMS, reason="needs PostgreSQL's server programs")


class Postgres:
    def __init__(self, folder):
        self._folder = folder
        self._port = free_port()
        # PostgreSQL refuses to run as root.
        self._user = "nobody" if os.name == "posix" and os.geteuid() == 0 else None
        self.url = f"postgresql://relay@{LOOPBACK}:{self._port}/postgres"
        if self._user:
            shutil.chown(folder, self._user)
        self._run("initdb", "--username=relay", "--auth=trust", "--no-sync", "--no-locale")

    def start(self):
        options = f"-h {LOOPBACK} -p {self._port} -k '' -c fsync=off"
        self._run("pg_ctl", "start", "--wait", "--log=server.log", f"--options={options}")

    def stop(self):
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def _run(self, program, *arguments):
        command = [PROGRAMS / program, "--pgdata=data", *arguments]
        subprocess.run(command, cwd=self._folder, user=self._user, check=True, capture_output=True)


@contextmanager
def running_postgres():
    # Not under pytest's own folder, which another user cannot enter.
    with tempfile.TemporaryDirectory() as folder:
        postgres = Postgres(folder)
        postgres.start()
        try:
            yield postgres
        finally:
            postgres.stop()
