"""One bad row costs that row, and a backup or a paired device brings it back."""

import json
import random
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import keepsake
from keepsake.hosts.native.salvage import PAGE_BYTES, salvaged_rows
from keepsake.library.exporting import Selection
from keepsake.model.records import Chat, Document, Memory, State
from keepsake.model.scopes import Place
from keepsake.storage import credentials
from keepsake.storage.damage import DamagedPart
from keepsake.storage.shard import MAX_ENTRIES
from tests.support.backups import entries, snapshot
from tests.support.damage import flip, flip_row, read
from tests.support.reader import folder_bytes, row_id
from tests.support.relay import LocalRelay
from tests.support.vaults import PASSPHRASE, home, say, start_chat, tell, texts

BEES, SECRET, LATER = "The user keeps bees.", "The user's safe is blue.", "The user rows."


@pytest.fixture(autouse=True)
def cheap_passphrases(monkeypatch):
    monkeypatch.setattr(credentials, "_FLOOR", credentials.Cost(memory_kib=8, passes=1, lanes=1))


def opened(folder):
    return keepsake.open(folder, passphrase=PASSPHRASE)


@pytest.fixture
async def folder(tmp_path):
    """A closed vault with a row of every kind."""
    async with keepsake.create(tmp_path / "vault", passphrase=PASSPHRASE) as vault:
        memory = vault.memory()
        await memory.remember(BEES)
        await memory.remember(SECRET)
        await memory.import_document("shed.md", b"The tool shed is locked at dusk.")
        await memory.record("kick-off", [keepsake.Turn("1", "Ana", "We chose Postgres.")])
        await vault.backfill.fill_everything()
    return tmp_path / "vault"


@pytest.fixture
def relay(tmp_path):
    with LocalRelay(tmp_path) as relay:
        yield relay


async def records(vault):
    found = await entries(vault)
    return {key: each.record for key, each in found.items() if each.record and key != "settings"}


async def forget(vault, text):
    (memory,) = (each for each in vault.core.store.all(Memory) if each.text == text)
    await vault.memory().forget(memory.id)


def ids_in(reader, name):
    shard = reader.shard(name)
    stored = json.loads(shard[8 + int.from_bytes(shard[:8], "little") :])
    return {entry["id"] for entry in stored["entries"]}


async def test_each_row_damaged_in_turn_costs_only_that_row_until_a_restore(folder, tmp_path):
    async with opened(folder) as vault:
        lines = "\n".join(f"Shelf {number} is full." for number in range(MAX_ENTRIES))
        await vault.seeds.save(home(vault).organization, lines)
        await vault.backfill.fill_everything()
        whole, backup = await records(vault), await snapshot(vault)
    reader = read(folder)
    assert len(reader.salts) == 5
    for number, name in enumerate(reader.salts):
        copy = shutil.copytree(folder, tmp_path / f"copy-{number}")
        flip(copy, name, copies=False)
        lost = set() if name == "catalog/0" else ids_in(reader, name)
        async with opened(copy) as vault:
            assert await records(vault) == {key: whole[key] for key in whole.keys() - lost}
            assert [each.row for each in await vault.repairs.check()] == [name] * bool(lost)
            recalled = texts(await vault.memory().recall("bees, tool shed"))
            assert (BEES in recalled) == (name != "memories/0")
            export = await vault.exports.gather(Selection(Place(home(vault).organization)))
            assert (BEES in "".join(export.ndjson())) == (name != "memories/0")
            await vault.memory().remember(LATER)
            await vault.backups.restore(backup)
            assert (await records(vault)).items() > whole.items()
        async with opened(copy) as vault:
            assert await vault.repairs.check() == []
        assert len(folder_bytes(copy)[1]) == len(read(copy).salts)


async def test_each_row_of_a_paired_device_is_repaired_and_the_relay_keeps_its_copy(
    folder, relay, tmp_path
):
    async with opened(folder) as vault:
        await vault.syncing.start(relay.url)
        whole = await records(vault)
    blobs = relay.blobs()
    names = [name for name in read(folder).salts if not name.startswith("attachments/sync-")]
    buckets = sorted(read(folder).salts.keys() - set(names))
    for number, name in enumerate([*names, *buckets[:2]]):
        kept = shutil.copytree(folder, tmp_path / f"kept-{number}")
        flip(folder, name, copies=False)
        async with opened(folder) as vault:
            assert await vault.repairs.repair() == [], name
            assert not (await vault.sync()).repaired
            assert await records(vault) == whole
        assert relay.blobs() == blobs
        shutil.copytree(kept, folder, dirs_exist_ok=True)


async def test_writes_keep_a_damaged_row_so_that_its_bytes_can_be_put_back(folder):
    row = row_id(read(folder).salts["memories/0"])
    flip(folder, "memories/0")
    for _ in range(2):
        async with opened(folder) as vault:
            await vault.memory().remember(LATER)
    with closing(sqlite3.connect(folder / "vault.sqlite")) as database, database:
        flip_row(database, "rows", row)
    async with opened(folder) as vault:
        assert await vault.repairs.repair() == []
        assert set(texts(await vault.memory().all())) == {BEES, SECRET, LATER}


async def test_an_older_backup_does_not_bring_a_forgotten_memory_back_to_life(folder):
    async with opened(folder) as vault:
        backup = await snapshot(vault)
        await forget(vault, SECRET)
    flip(folder, "memories/0")
    async with opened(folder) as vault:
        await vault.backups.restore(backup)
        assert {each.state for each in vault.core.store.all(Memory)} == {State.AWAITING_APPROVAL}
        assert SECRET not in texts(await vault.memory().recall("the colour of my safe"))
        assert [each.part for each in vault.repairs.found] == [DamagedPart.MEMORIES]


async def test_clear_all_holds_back_what_was_damaged_at_the_time(folder):
    async with opened(folder) as vault:
        backup = await snapshot(vault)
    flip(folder, "memories/0")
    async with opened(folder) as vault:
        await vault.memories.clear(Place(home(vault).organization))
        await vault.backups.restore(backup)
        assert await vault.memory().recall("bees") == []


async def test_a_turn_that_was_damaged_when_its_memory_was_forgotten_stays_out_of_recall(folder):
    async with opened(folder) as vault:
        conversation = await start_chat(vault, level="private")
        await say(conversation, "Remember that my boat is called Heron")
        assert await vault.memory().search_sessions("Heron")
        backup = await snapshot(vault)
    flip(folder, f"{conversation.chat.id}/0")
    async with opened(folder) as vault:
        await vault.memory().forget((await vault.memory().recall("Heron"))[0].id)
        await vault.backups.restore(backup)
        assert "Heron" not in "".join(texts(await vault.memory().search_sessions("Heron")))


@pytest.mark.parametrize("step", ["forgotten", "raised", "awaiting approval"])
async def test_losing_a_withheld_memory_does_not_release_the_turn_that_taught_it(folder, step):
    async with opened(folder) as vault:
        await vault.configure(require_approval=step == "awaiting approval")
        await tell(vault, "I live in Zagreb.")
        (memory,) = (each for each in vault.core.store.all(Memory) if "Zagreb" in each.text)
        if step == "forgotten":
            await vault.memory().forget(memory.id)
        elif step == "raised":
            await vault.memories.edit([memory.id], level=keepsake.Level.ENCRYPTED)
        assert "Zagreb" not in "".join(texts(await vault.memory().search_sessions("Zagreb")))
    flip(folder, "memories/0")
    async with opened(folder) as vault:
        for _ in ("while it is damaged", "once it is given up"):
            assert texts(await vault.memory().search_sessions("Zagreb")) == ["We chose Postgres."]
            await vault.repairs.give_up()


async def test_a_backup_that_lacks_only_additions_is_live_at_once(folder):
    async with opened(folder) as vault:
        backup = await snapshot(vault)
        await vault.memory().remember(LATER)
    flip(folder, "memories/0")
    async with opened(folder) as vault:
        await vault.backups.restore(backup)
        assert set(texts(await vault.memory().all())) == {BEES, SECRET}
        assert vault.repairs.found


async def test_the_relay_does_not_undo_a_deletion_that_it_never_heard_of(folder, relay):
    async with opened(folder) as vault:
        await vault.syncing.start(relay.url)
        await forget(vault, SECRET)
    flip(folder, "memories/0")
    async with opened(folder) as vault:
        await vault.sync()
        assert {each.state for each in vault.core.store.all(Memory)} == {State.AWAITING_APPROVAL}


@pytest.mark.parametrize("source", ["backup", "relay"])
async def test_with_both_copies_of_the_settings_lost_nothing_is_sent_until_a_repair(
    folder, relay, gateway, source
):
    async with opened(folder) as vault:
        backup = await snapshot(vault)
        if source == "relay":
            await vault.syncing.start(relay.url)
    flip(folder, "catalog/0")
    async with keepsake.open(folder, passphrase=PASSPHRASE, gateway=gateway.url) as vault:
        assert (vault.settings.workspace_memory, vault.settings.require_approval) == (False, True)
        assert vault.core.router.gateway is None
        await (vault.sync() if source == "relay" else vault.backups.restore(backup))
        assert (vault.repairs.found, vault.core.router.gateway) == ([], None)
        assert BEES in texts(await vault.memory().recall("bees"))
        assert [each.name for each in vault.places.children(None)] == ["Personal"]


async def test_giving_up_a_lost_catalog_leaves_everything_else_within_reach(folder):
    flip(folder, "catalog/0")
    async with opened(folder) as vault:
        await vault.repairs.give_up()
    async with opened(folder) as vault:
        store = vault.core.store
        assert (await vault.repairs.check(), vault.settings.workspace_memory) == ([], False)
        (chat,), (document,) = store.all(Chat), store.all(Document)
        assert (document.paused, document.level) == (True, keepsake.Level.ENCRYPTED)
        for record in (chat, document, *store.all(Memory)):
            assert len(vault.places.path(record.place)) == 2


async def test_a_damaged_vault_of_format_1_opens_and_its_backup_repairs_it(tmp_path, monkeypatch):
    monkeypatch.undo()
    frozen = Path(__file__).parents[1] / "formats" / "1"
    folder = shutil.copytree(frozen / "native", tmp_path / "old")
    flip(folder, "memories/0", copies=False)
    async with opened(folder) as vault:
        assert "dusk" in (await vault.memory().recall("When is the shed locked?"))[0].text
        await vault.backups.restore(await vault.backups.read(frozen / "backup.age", PASSPHRASE))
        # Nothing tells what that row last held, so the backup's memories await approval.
        assert BEES in texts(vault.memories.around(home(vault), State.AWAITING_APPROVAL))


async def test_the_relay_repairs_a_damaged_vault_of_format_1_whole(tmp_path, monkeypatch):
    monkeypatch.undo()
    frozen = shutil.copytree(Path(__file__).parents[1] / "formats" / "1", tmp_path / "old")
    flip(frozen / "native", "memories/0", copies=False)
    with LocalRelay(frozen) as relay:
        async with opened(frozen / "native") as vault:
            await vault.syncing.move(relay.url)
            assert vault.repairs.found == []
            assert BEES in texts(await vault.memory().all())


async def test_a_process_that_holds_a_shard_follows_another_that_found_it_damaged(folder):
    async with opened(folder) as holding:
        flip(folder, "memories/0")
        async with opened(folder) as finding:
            await finding.memory().remember(LATER)
        assert texts(await holding.memory().all()) == [LATER]
        assert holding.repairs.found


async def test_any_one_page_of_the_database_lost_leaves_a_vault_that_a_backup_repairs(
    folder, tmp_path
):
    async with opened(folder) as vault:
        whole, backup = await records(vault), await snapshot(vault)
    data, noise = (folder / "vault.sqlite").read_bytes(), random.Random(4)
    variants = [data[:-PAGE_BYTES], data[:-100], data[: len(data) // 2], b""]
    for start in range(0, len(data), PAGE_BYTES):
        variants.append(data[:start] + noise.randbytes(PAGE_BYTES) + data[start + PAGE_BYTES :])
    for number, variant in enumerate(variants):
        copy = shutil.copytree(folder, tmp_path / f"copy-{number}")
        (copy / "vault.sqlite").write_bytes(variant)
        async with opened(copy) as vault:
            found = await vault.repairs.check()
            assert found or await records(vault) == whole
            assert len(found) <= (1 if number < 2 else 3 if number > 3 else 4), number
            await vault.backups.restore(backup)
            assert await vault.repairs.check() == []
            assert (await records(vault)).items() >= whole.items()
        shutil.rmtree(copy)


def test_salvage_reads_rows_of_any_size_and_those_still_in_the_log(tmp_path):
    noise, path = random.Random(1), tmp_path / "rows.sqlite"
    sizes = (0, 1, 4020, 4024, 4025, 4026, 4030, 4124, 8150, 8200, 300_000)
    rows = {noise.randbytes(16).hex(): noise.randbytes(size) for size in sizes * 3}
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("CREATE TABLE rows (id TEXT PRIMARY KEY, sealed BLOB)")
        database.executemany("INSERT INTO rows VALUES (?, ?)", rows.items())
        assert dict(salvaged_rows(path)) == rows


@pytest.mark.parametrize("name", ["keys.json", "keys.json.copy"])
async def test_any_change_to_one_copy_of_the_key_file_is_mended(folder, name):
    whole, noise = (folder / name).read_bytes(), random.Random(2)
    places = [whole.index(b"2"), *noise.sample(range(1200), 12), len(whole) - 20]
    for variant in (None, b"", *(whole[:at] + b"3" + whole[at + 1 :] for at in places)):
        (folder / name).unlink()
        if variant is not None:
            (folder / name).write_bytes(variant)
        async with opened(folder) as vault:
            assert len(await vault.memory().all()) == 2
        assert (folder / "keys.json").read_bytes() == (folder / "keys.json.copy").read_bytes()
