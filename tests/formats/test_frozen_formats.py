"""What an earlier version stored opens whole. `records.json` lists what it stored."""

import json
import shutil
from pathlib import Path
from typing import get_args

import msgspec
import pytest

import keepsake
from keepsake.vault.entries import StoredRecord
from tests.support.backups import entries
from tests.support.relay import LocalRelay
from tests.support.vaults import PASSPHRASE, home, texts

FROZEN = Path(__file__).with_name("1")
RECORDS = json.loads((FROZEN / "records.json").read_bytes())
# A backup notes its own time in the settings only once it has been written.
BACKUP_TIME = "backed_up_at"


@pytest.fixture
def frozen(tmp_path):
    return shutil.copytree(FROZEN, tmp_path / "frozen")


async def assert_whole(vault):
    found = await entries(vault)
    for record_id, stored in RECORDS.items():
        record = found[record_id].record if record_id in found else None
        if stored is None:
            assert record is None
            continue
        fields = json.loads(msgspec.json.encode(record))
        for name in stored.keys() - {BACKUP_TIME}:
            assert fields[name] == stored[name], (stored["type"], name)
    memory = vault.memory()
    assert (await memory.recall("Which insects do I look after?"))[0].text == "The user keeps bees."
    assert (await memory.recall("When does the shed close?"))[0].source == "rules.md, Shed"
    assert (await memory.search_sessions("Which database did we pick?"))[0].id == "1"


def test_the_frozen_vault_holds_every_type_of_record():
    types = {kind.__struct_config__.tag for kind in get_args(StoredRecord)} - {"devicesettings"}
    assert {record["type"] for record in RECORDS.values() if record} == types


async def test_a_native_vault_opens_whole(frozen):
    async with keepsake.open(frozen / "native", passphrase=PASSPHRASE) as vault:
        await assert_whole(vault)


async def test_a_backup_restores_whole(frozen, tmp_path):
    restoring = keepsake.restore(tmp_path / "new", frozen / "backup.age", passphrase=PASSPHRASE)
    async with restoring as vault:
        await assert_whole(vault)


async def test_a_relays_database_brings_a_device_up_to_date(frozen):
    with LocalRelay(frozen) as relay:
        async with keepsake.open(frozen / "behind", passphrase=PASSPHRASE) as vault:
            assert await vault.memory().all() == []
            await vault.syncing.move(relay.url)
            await vault.sync()
            await assert_whole(vault)


async def test_an_export_imports_whole(frozen, vault):
    with (frozen / "export.ndjson").open("rb") as file:
        report = await vault.imports.run("export.ndjson", file, place=home(vault))
    stored = [record for record in RECORDS.values() if record]
    current = [
        each for each in stored if each["type"] in ("memory", "convention") and "state" not in each
    ]
    assert report.problems == []
    assert (report.documents, report.conversations) == (1, 2)
    assert {each["text"] for each in current} <= set(texts(vault.quarantine.waiting(home(vault))))
