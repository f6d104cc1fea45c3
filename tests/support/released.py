"""The released version's own code, run as another device would run it."""

import io
import json
import os
import subprocess
import sys
import tarfile
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.support.vaults import PASSPHRASE

_COMMIT = "91b659a"
_CHECKOUT = Path(__file__).resolve().parents[2]

_PROGRAM = """
import asyncio, io, json, sys
from datetime import UTC, datetime, timedelta

import keepsake
from keepsake.errors import KeepsakeError
from keepsake.hosts.native.host import SystemClock
from keepsake.library.sifting import Choices

assert keepsake.__file__.startswith({source!r})
PASSPHRASE = {passphrase!r}
globals().update(json.loads(sys.argv[1]))


def on_day(day):
    SystemClock.now = lambda _: datetime.now(UTC) + timedelta(days=day)


def opened(name):
    return keepsake.open(name, passphrase=PASSPHRASE)


async def refusal(work):
    try:
        await work
    except KeepsakeError as error:
        return str(error)


async def main():
{body}


print(json.dumps(asyncio.run(main())))
"""


@dataclass
class Released:
    source: Path

    @classmethod
    def extracted_to(cls, folder):
        command = ["git", "archive", _COMMIT, "pysrc"]
        archive = subprocess.run(command, cwd=_CHECKOUT, capture_output=True, check=False)
        if archive.returncode:
            pytest.skip("needs the released version's commit")
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
            files.extractall(folder, filter="data")
        return cls(folder / "pysrc")

    def run(self, folder, body, **values):
        """Run the body of a coroutine in `folder`, with these globals, and give what it returns."""
        program = _PROGRAM.format(
            source=str(self.source),
            passphrase=PASSPHRASE,
            body=textwrap.indent(textwrap.dedent(body), "    "),
        )
        done = subprocess.run(
            [sys.executable, "-c", program, json.dumps(values)],
            cwd=folder,
            env={**os.environ, "PYTHONPATH": str(self.source)},
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)
