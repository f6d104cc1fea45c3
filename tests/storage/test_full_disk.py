"""A real file system with no room left: a small tmpfs, in a namespace of the test's own."""

import asyncio
import random
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

import keepsake
from keepsake.errors import StorageError
from keepsake.model.records import Document

PASSPHRASE = "correct horse battery"
FACT, LATER = "The user keeps bees.", "The user rows."
ON_SMALL_DISK = 'mount -t tmpfs -o size=8m none "$1" && shift && exec "$@"'


def on_small_disk(disk, *command):
    isolated = ["unshare", "--map-root-user", "--mount", "sh", "-c", ON_SMALL_DISK, "sh"]
    return subprocess.run([*isolated, disk, *command], capture_output=True, text=True)


def test_a_full_disk_loses_nothing_and_can_be_freed_by_deleting(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    if not shutil.which("unshare") or on_small_disk(disk, "true").returncode != 0:
        pytest.skip("needs user namespaces")
    result = on_small_disk(disk, sys.executable, __file__, disk)
    assert result.returncode == 0, result.stderr


def fill(disk):
    with suppress(OSError), (disk / "filler").open("ab", buffering=0) as filler:
        while True:
            filler.write(bytes(4096))
    assert shutil.disk_usage(disk).free == 0


async def remembered(vault):
    return sorted(each.text for each in await vault.memory().all())


async def add_document(vault):
    words = (random.Random(number).randbytes(4).hex() for number in range(30_000))
    place, level = vault.places.nearest(None), keepsake.Level.PRIVATE
    await vault.documents.add("large.txt", " ".join(words).encode(), place=place, level=level)


async def live_on_a_full_disk(disk):
    async with keepsake.create(disk / "vault", passphrase=PASSPHRASE) as vault:
        await vault.memory().remember(FACT)
        await add_document(vault)
    fill(disk)

    async with keepsake.open(disk / "vault", passphrase=PASSPHRASE) as vault:
        with pytest.raises(StorageError, match="disk has room"):
            await vault.memory().remember(LATER)
        assert await remembered(vault) == [FACT]
        with pytest.raises(StorageError, match="disk that has room"):
            await vault.backup(disk / "saved.age", passphrase=PASSPHRASE)
        await vault.backup(disk.parent / "saved.age", passphrase=PASSPHRASE)
        await vault.change_passphrase(PASSPHRASE, "the new passphrase")
        await vault.documents.delete(vault.core.store.all(Document)[0].id)
        await vault.memory().remember(LATER)

    async with keepsake.open(disk / "vault", passphrase="the new passphrase") as vault:
        assert await remembered(vault) == [FACT, LATER]
    assert sorted(path.name for path in disk.iterdir()) == ["filler", "vault"]


if __name__ == "__main__":
    asyncio.run(live_on_a_full_disk(Path(sys.argv[1])))
