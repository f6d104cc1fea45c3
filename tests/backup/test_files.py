import json
import os
import re
import shutil
import subprocess
import unicodedata
import zlib
from dataclasses import replace
from datetime import timedelta

import pyrage
import pytest
from msgspec import structs

import keepsake
from keepsake.errors import DamagedError, InvalidInputError, LimitError, StorageError, WrongKeyError
from keepsake.hosts.native.age import NativeAge
from keepsake.model.records import Connection, Document, Memory, Organization, Profile
from keepsake.storage.shard import ATTACHMENTS, MEMORIES
from keepsake.storage.stamps import first_stamp_at
from tests.support.backups import BACKUP_PASSPHRASE, entries, plain_backup, read_plain
from tests.support.vaults import PASSPHRASE, connect, say, start_chat, texts

FACT = "The user prefers metric units."
HEADER = {"keepsake": "backup", "format": 1, "created_at": "2026-03-01T09:00:00Z"}
STAMP = "0199000000000000-0a0a0a0a"


@pytest.fixture
async def path(vault, tmp_path):
    await vault.memory().remember(FACT)
    await vault.backup(tmp_path / "saved.age", passphrase=BACKUP_PASSPHRASE)
    return tmp_path / "saved.age"


def read_lines(*lines, ending="\n"):
    text = "".join((line if isinstance(line, str) else json.dumps(line)) + ending for line in lines)
    return read_plain(text.encode())


async def test_a_backup_restores_the_whole_account_into_an_empty_folder(
    vault, chat_server, tmp_path
):
    memory = vault.memory(project="Garden")
    await memory.remember(FACT)
    await memory.import_document("shed.md", b"The tool shed is locked at dusk.")
    await connect(vault, chat_server, api_key="sk-test")
    await say(await start_chat(vault), "Remember that I keep bees")
    await vault.configure(require_approval=True)
    await vault.backfill.fill_everything()
    await vault.backup(tmp_path / "saved.age", passphrase=BACKUP_PASSPHRASE)
    original = await entries(vault)

    restoring = keepsake.restore(
        tmp_path / "new", tmp_path / "saved.age", passphrase=BACKUP_PASSPHRASE
    )
    async with restoring as restored:
        store = restored.core.store
        (document,) = store.all(Document)
        # Nothing has been awaited yet, so these vectors came from the file.
        assert [restored.backfill.lacking(partition) for partition in (MEMORIES, document.id)] == [
            0,
            0,
        ]
        assert store.shards(document.id)
        records = {
            key: entry.record for key, entry in (await entries(restored)).items() if entry.record
        }
        assert records == {key: entry.record for key, entry in original.items() if entry.record}
        assert [len(store.all(kind)) for kind in (Organization, Profile, Connection)] == [1, 1, 1]
    async with keepsake.open(tmp_path / "new", passphrase=BACKUP_PASSPHRASE) as reopened:
        hits = await reopened.memory(project="Garden").recall("When is the shed closed?")
        assert "dusk" in hits[0].text


async def test_a_restored_vault_can_have_a_passphrase_of_its_own(path, tmp_path):
    keys = {"passphrase": BACKUP_PASSPHRASE, "vault_passphrase": PASSPHRASE}
    for _ in ("into an empty folder", "into the vault that is now there"):
        async with keepsake.restore(tmp_path / "new", path, **keys) as restored:
            assert texts(await restored.memory().all()) == [FACT]


@pytest.mark.skipif(not shutil.which("age"), reason="needs the age command")
async def test_stock_age_opens_a_backup(path):
    header, *lines = map(json.loads, decrypted_by_age(path).splitlines())
    assert (header["keepsake"], header["format"]) == ("backup", 2)
    assert FACT in [line["entry"]["record"].get("text") for line in lines]


def decrypted_by_age(path):
    """age reads a passphrase only from its terminal."""
    ours, theirs = os.openpty()
    command = ["setsid", "--ctty", "--wait", "age", "-d", path]
    with subprocess.Popen(command, stdin=theirs, stdout=subprocess.PIPE) as age:
        os.read(ours, 100)
        os.write(ours, f"{BACKUP_PASSPHRASE}\n".encode())
        plain = age.stdout.read()
    os.close(ours)
    os.close(theirs)
    return plain


async def test_a_backup_holds_nothing_that_belongs_to_the_device(vault):
    async with vault.core.store.change() as change:
        change.attachments[f"{ATTACHMENTS}/example"] = b"zq-device-key"
    composed = "mot de passe été"
    data = await vault.backups.make(unicodedata.normalize("NFD", composed))
    plain = pyrage.passphrase.decrypt(data, composed)
    for private in (b"zq-device-key", b"devicesettings", vault.recovery_key.encode()):
        assert private not in plain


async def test_a_bad_file_changes_nothing_and_says_what_is_wrong(path, tmp_path):
    data = path.read_bytes()
    faults = [
        (data, "not the passphrase", WrongKeyError, "passphrase does not open"),
        (data, "", WrongKeyError, "passphrase does not open"),
        (data[:-9], BACKUP_PASSPHRASE, DamagedError, "damaged or cut short"),
        (data[:-40] + bytes(40), BACKUP_PASSPHRASE, DamagedError, "damaged or cut short"),
        (data[:90], BACKUP_PASSPHRASE, DamagedError, "damaged or cut short"),
        (b"", BACKUP_PASSPHRASE, DamagedError, "damaged or cut short"),
        (b"%PDF-1.7", BACKUP_PASSPHRASE, InvalidInputError, "not a Keepsake backup"),
        (
            re.sub(rb" \d+\n", b" 40\n", data, count=1),
            BACKUP_PASSPHRASE,
            LimitError,
            "too much memory",
        ),
    ]
    for content, passphrase, error, words in faults:
        path.write_bytes(content)
        with pytest.raises(error, match=words):
            async with keepsake.restore(tmp_path / "new", path, passphrase=passphrase):
                pass
        assert not (tmp_path / "new").exists()


async def test_paths_that_cannot_be_used_are_named(vault, tmp_path):
    with pytest.raises(InvalidInputError, match=r"missing\.age"):
        await vault.backups.read(tmp_path / "missing.age", BACKUP_PASSPHRASE)
    with pytest.raises(StorageError, match="nowhere"):
        await vault.backup(tmp_path / "nowhere" / "saved.age", passphrase=BACKUP_PASSPHRASE)
    with pytest.raises(InvalidInputError, match="characters"):
        await vault.backup(tmp_path / "saved.age", passphrase="short")
    assert vault.settings.backed_up_at is None


async def restored_from(plain, folder):
    async with keepsake.create(folder, passphrase=PASSPHRASE) as other:
        await other.backups.fill_new_vault(await read_plain(plain))
        store = other.core.store
        segments = [shard.segment for shard in store.shards(MEMORIES).values()]
        return segments, other.backfill.lacking(MEMORIES), store.all(Memory)


async def test_an_index_is_taken_as_it_is_only_while_the_backup_is_unedited(vault, tmp_path):
    for text in (FACT, "The user keeps bees."):
        await vault.memory().remember(text)
    name, shard = next(iter(vault.core.store.shards(MEMORIES).items()))
    async with vault.core.store.change() as change:
        change.set_segment(name, replace(shard.segment, version=1))
    plain = await plain_backup(vault)

    (segment,), lacking, _ = await restored_from(plain, tmp_path / "unedited")
    assert (segment.version, lacking) == (1, 0)

    edited = plain.replace(b"bees", b"wasps").replace(b'"private"', b'"encrypted"')
    (segment,), lacking, memories = await restored_from(edited, tmp_path / "edited")
    assert (segment.stale, lacking) == (False, 1)
    assert texts(memories) == [FACT, "The user keeps wasps."]
    assert not any("private" in label for label in segment.labels)

    unreadable = re.sub(rb'"index":"[^"]+"', b'"index":"AAAA"', plain)
    assert (await restored_from(unreadable, tmp_path / "unreadable"))[1] == 2

    header, _, lines = unreadable.partition(b"\n")
    vouching = json.dumps(json.loads(header) | {"checksum": zlib.crc32(lines)}).encode()
    assert (await restored_from(vouching + b"\n" + lines, tmp_path / "as written"))[1] == 2


async def test_an_edit_after_a_restore_is_later_than_a_backup_from_a_fast_clock(vault, tmp_path):
    memory = await vault.memory().remember(FACT)
    async with vault.core.store.change() as change:
        ahead = {"importance": first_stamp_at(vault.core.now() + timedelta(days=1))}
        change.merge(structs.replace(change.entry(memory.id), edits=ahead))
    backup = await read_plain(await plain_backup(vault))

    async with keepsake.create(tmp_path / "restored", passphrase=PASSPHRASE) as other:
        await other.backups.fill_new_vault(backup)
        await other.memories.edit([memory.id], importance=9)
        await other.backups.restore(backup)
        assert other.memories.find(memory.id).importance == 9


async def test_a_line_with_an_index_cannot_bring_a_devices_settings(vault):
    record = {"type": "devicesettings", "id": "device", "idle_minutes": 7}
    line = json.dumps({"entry": {"id": "device", "clock": STAMP, "record": record}, "index": ""})
    header = HEADER | {"format": 2, "checksum": zlib.crc32(f"{line}\n".encode())}
    await vault.backups.fill_new_vault(await read_lines(header, line))
    assert vault.device_settings.idle_minutes != 7


async def test_lines_may_be_saved_by_any_editor():
    tombstone = {"entry": {"id": "0123456789abcdef", "clock": STAMP}}
    backup = await read_lines(HEADER, "", tombstone, ending="\r\n")
    assert [replica.entry.id for replica in backup.replicas] == ["0123456789abcdef"]


@pytest.mark.parametrize(
    "line",
    [
        "{not json",
        {"entry": {"id": "memories", "clock": STAMP}},
        {"entry": {"id": "a", "clock": "yesterday"}},
        {
            "entry": {
                "id": "a",
                "clock": STAMP,
                "record": {"type": "organization", "id": "b", "name": "B"},
            }
        },
        {
            "entry": {
                "id": "a",
                "clock": STAMP,
                "record": {"type": "content", "id": "a", "passages": []},
            }
        },
    ],
)
async def test_an_unsound_line_is_refused_by_its_number(line):
    with pytest.raises(DamagedError, match="Line 2 "):
        await read_lines(HEADER, line)


async def test_another_age_file_and_a_newer_backup_are_told_apart():
    with pytest.raises(InvalidInputError, match="not a Keepsake backup"):
        await read_lines("Dear diary")
    with pytest.raises(InvalidInputError, match="newer Keepsake"):
        await read_lines(HEADER | {"format": 3})


@pytest.mark.parametrize("size", [0, 65_536, 65_537])
async def test_native_files_are_valid_age_at_a_cost_that_a_browser_takes(size):
    plain = os.urandom(size)
    sealed = await NativeAge().encrypt(plain, BACKUP_PASSPHRASE)
    assert sealed.splitlines()[1].endswith(b" 18")
    assert pyrage.passphrase.decrypt(sealed, BACKUP_PASSPHRASE) == plain
