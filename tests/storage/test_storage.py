import asyncio
import json
import sqlite3
from contextlib import aclosing, closing

import pytest

import keepsake
from keepsake import errors
from keepsake.hosts.native.host import native_host
from keepsake.hosts.native.storage import FolderStorage
from keepsake.storage.credentials import Passphrase, RecoveryKey
from keepsake.storage.shard import MAX_ENTRIES
from tests.support.reader import Reader, folder_bytes, row_id
from tests.support.vaults import PASSPHRASE, home, texts

FACT = "The user keeps bees on the roof."


@pytest.fixture
async def folder(tmp_path):
    """A closed vault with one memory."""
    async with keepsake.create(tmp_path, passphrase=PASSPHRASE) as vault:
        await vault.memory().remember(FACT)
    return tmp_path


async def remembered(folder, passphrase=PASSPHRASE):
    async with keepsake.open(folder, passphrase=passphrase) as vault:
        return texts(await vault.memory().all())


def overwrite(folder, rows):
    with closing(sqlite3.connect(folder / "vault.sqlite")) as database, database:
        database.executemany("REPLACE INTO rows VALUES (?, ?)", rows.items())


def edit_key_file(folder, edit):
    keys = json.loads((folder / "keys.json").read_text())
    edit(keys)
    for path in folder.glob("keys.json*"):
        path.write_text(json.dumps(keys))


def test_the_documented_format_opens_without_keepsake(folder):
    reader = Reader(*folder_bytes(folder), passphrase=PASSPHRASE)
    assert [memory["text"] for memory in reader.records("memory")] == [FACT]


def test_nothing_in_the_folder_is_readable(folder):
    stored = b"".join(path.read_bytes() for path in folder.iterdir())
    assert not any(word in stored for word in (b"bees", b"Personal", b"private", b"memories"))


def test_a_short_text_does_not_show_in_a_rows_size(folder):
    assert {len(row) for row in folder_bytes(folder)[1].values()} == {4096 + 28}


async def test_a_wrong_passphrase_is_named(folder):
    with pytest.raises(errors.WrongKeyError, match="passphrase is wrong"):
        await remembered(folder, "not the passphrase")


async def test_swapped_records_do_not_open_in_each_others_place(folder):
    rows = folder_bytes(folder)[1]
    overwrite(folder, dict(zip(rows, reversed(rows.values()), strict=True)))
    async with keepsake.open(folder, passphrase=PASSPHRASE) as vault:
        assert await vault.memory().all() == []
        assert [each.name for each in vault.core.store.damaged] == ["memories/0"]


async def test_a_damaged_slot_is_not_taken_for_a_wrong_passphrase(folder):
    edit_key_file(folder, lambda keys: keys["slots"]["passphrase"].update(salt="A" * 22 + "=="))
    with pytest.raises(errors.DamagedError):
        await remembered(folder)


@pytest.mark.parametrize("memory_kib", [8, 1 << 40])
async def test_a_cost_outside_the_bounds_is_refused(folder, memory_kib):
    edit_key_file(
        folder, lambda keys: keys["slots"]["passphrase"]["cost"].update(memory_kib=memory_kib)
    )
    with pytest.raises(errors.DamagedError):
        await remembered(folder)


async def test_a_newer_format_is_refused(folder):
    edit_key_file(folder, lambda keys: keys.update(format=3))
    with pytest.raises(errors.VaultError, match="newer Keepsake"):
        await remembered(folder)


async def test_a_missing_key_file_is_reported_and_nothing_is_overwritten(folder):
    key_file = (folder / "keys.json").read_bytes()
    for path in list(folder.glob("keys.json*")):
        path.unlink()
    with pytest.raises(errors.KeyFileMissingError):
        await remembered(folder)
    with pytest.raises(errors.VaultError, match="already"):
        async with keepsake.create(folder, passphrase=PASSPHRASE):
            pass
    (folder / "keys.json").write_bytes(key_file)
    assert await remembered(folder) == [FACT]


async def test_a_changed_passphrase_replaces_the_old_one(folder):
    async with keepsake.open(folder, passphrase=PASSPHRASE) as vault:
        with pytest.raises(errors.WrongKeyError):
            await vault.change_passphrase("not the passphrase", "caf\u00e9 au lait")
        await vault.change_passphrase(PASSPHRASE, "caf\u00e9 au lait")
    assert await remembered(folder, "cafe\u0301 au lait") == [FACT]
    with pytest.raises(errors.WrongKeyError):
        await remembered(folder)


async def test_a_recovery_key_opens_as_people_copy_it(vault, tmp_path):
    await vault.memory().remember(FACT)
    typed = vault.recovery_key.lower().replace("-", " ").replace("o", "0").replace("i", "1")
    with closing(FolderStorage(tmp_path / "vault")) as storage:
        recovered = await keepsake.Vault.open(storage, native_host(), RecoveryKey(typed))
        async with aclosing(recovered):
            assert texts(await recovered.memory().all()) == [FACT]


class Crash(BaseException):
    pass


class CrashingStorage(FolderStorage):
    writes_left = 1_000

    def _count(self):
        self.writes_left -= 1
        if self.writes_left < 0:
            raise Crash

    async def write_rows(self, rows, *, remove=()):
        self._count()
        await super().write_rows(rows, remove=remove)

    async def write_key_file(self, data):
        self._count()
        await super().write_key_file(data)


@pytest.mark.parametrize(("writes", "committed"), [(0, False), (1, False), (2, True)])
async def test_a_crash_between_two_writes_leaves_all_or_nothing(folder, writes, committed):
    with closing(CrashingStorage(folder)) as storage:
        vault = await keepsake.Vault.open(storage, native_host(), Passphrase(PASSPHRASE))
        storage.writes_left = writes
        with pytest.raises(Crash):
            await vault.memories.add(
                "The user rows.", place=home(vault), level=keepsake.Level.PRIVATE
            )
        await vault.aclose()
    assert await remembered(folder) == ["The user rows."] * committed + [FACT]
    reader = Reader(*folder_bytes(folder), passphrase=PASSPHRASE)
    assert set(reader.rows) == set(map(row_id, reader.salts.values()))


async def test_two_openings_write_at_once_and_lose_nothing(vault, tmp_path):
    async with keepsake.open(tmp_path / "vault", passphrase=PASSPHRASE) as other:
        facts = [f"Locker {number} holds the spare key." for number in range(12)]
        await asyncio.gather(
            *((vault, other)[at % 2].memory().remember(fact) for at, fact in enumerate(facts))
        )
        for each in (vault, other):
            assert sorted(texts(await each.memory().all())) == sorted(facts)


async def test_one_new_memory_rewrites_one_shard(vault, tmp_path):
    lines = "\n".join(f"Shelf {number} is full." for number in range(2 * MAX_ENTRIES + 1))
    await vault.seeds.save(home(vault).organization, lines)
    await vault.backfill.fill_everything()
    before = set(folder_bytes(tmp_path / "vault")[1])
    await vault.memory().remember(FACT)
    assert len(before - set(folder_bytes(tmp_path / "vault")[1])) == 1


async def test_a_closed_vault_reads_and_writes_nothing(folder):
    async with keepsake.open(folder, passphrase=PASSPHRASE) as vault:
        memory = vault.memory()
    for attempt in (memory.all(), memory.recall("bees"), memory.remember("The user rows.")):
        with pytest.raises(errors.LockedError):
            await attempt
