"""What an earlier version stored opens whole. `records.json` lists what it stored."""

import json
import shutil
from pathlib import Path
from typing import get_args

import msgspec
import pytest

import keepsake
from keepsake.storage.entries import StoredRecord
from keepsake.storage.key_file import FORMAT_VERSION
from tests.support.backups import entries
from tests.support.relay import LocalRelay
from tests.support.released import Released
from tests.support.vaults import PASSPHRASE, home, texts

SAMPLES = sorted(path.parent for path in Path(__file__).parent.glob("*/records.json"))
# A backup notes its own time in the settings only once it has been written.
BACKUP_TIME = "backed_up_at"


@pytest.fixture(params=SAMPLES, ids=lambda path: path.name)
def frozen(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "frozen")


def records_of(sample):
    return json.loads((sample / "records.json").read_bytes())


async def assert_whole(vault, frozen):
    found = await entries(vault)
    for record_id, stored in records_of(frozen).items():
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


def test_the_latest_sample_holds_every_type_of_record():
    types = {kind.__struct_config__.tag for kind in get_args(StoredRecord)} - {"devicesettings"}
    assert {record["type"] for record in records_of(SAMPLES[-1]).values() if record} == types


async def test_a_native_vault_opens_whole(frozen):
    # The first opening migrates it.
    for _ in range(2):
        async with keepsake.open(frozen / "native", passphrase=PASSPHRASE) as vault:
            await assert_whole(vault, frozen)
            assert await vault.repairs.check() == []
    assert json.loads((frozen / "native" / "keys.json").read_bytes())["format"] == FORMAT_VERSION


async def test_the_released_version_refuses_a_migrated_vault_and_leaves_it_alone(tmp_path):
    released = Released.extracted_to(tmp_path / "released")
    folder = shutil.copytree(SAMPLES[0] / "native", tmp_path / "vault")
    async with keepsake.open(folder, passphrase=PASSPHRASE):
        pass
    before = {path: path.read_bytes() for path in folder.iterdir()}
    refusal = released.run(tmp_path, 'return await refusal(opened("vault").__aenter__())')
    assert "newer Keepsake" in refusal
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


async def test_a_backup_restores_whole(frozen, tmp_path):
    restoring = keepsake.restore(tmp_path / "new", frozen / "backup.age", passphrase=PASSPHRASE)
    async with restoring as vault:
        await assert_whole(vault, frozen)


async def test_a_relays_database_brings_a_device_up_to_date(frozen):
    with LocalRelay(frozen) as relay:
        async with keepsake.open(frozen / "behind", passphrase=PASSPHRASE) as vault:
            assert await vault.memory().all() == []
            await vault.syncing.move(relay.url)
            await vault.sync()
            await assert_whole(vault, frozen)


async def test_an_export_imports_whole(frozen, vault):
    with (frozen / "export.ndjson").open("rb") as file:
        report = await vault.imports.run("export.ndjson", file, place=home(vault))
    stored = [record for record in records_of(frozen).values() if record]
    current = [
        each for each in stored if each["type"] in ("memory", "convention") and "state" not in each
    ]
    assert report.problems == []
    assert (report.documents, report.conversations) == (1, 2)
    assert {each["text"] for each in current} <= set(texts(vault.quarantine.waiting(home(vault))))
