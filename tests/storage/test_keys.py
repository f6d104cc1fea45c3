"""Replacing a credential shuts out the old one, in new vaults and in those of format 1."""

import json
import shutil
from base64 import b64decode, b64encode
from contextlib import aclosing, asynccontextmanager, closing
from pathlib import Path
from zlib import crc32

import pytest
from cryptography.exceptions import InvalidTag

import keepsake
from keepsake import errors
from keepsake.hosts.native.host import native_host
from keepsake.hosts.native.storage import FolderStorage
from keepsake.storage.credentials import DeviceKey, RecoveryKey, wrap
from tests.support.reader import Reader, folder_bytes, row_id, unseal
from tests.support.vaults import PASSPHRASE, texts

FORMAT_1 = Path(__file__).parents[1] / "formats" / "1" / "native"
NEW, SINCE = "the new passphrase", "The user's safe is behind the clock."


@asynccontextmanager
async def opened(folder, credential):
    with closing(FolderStorage(folder)) as storage:
        async with aclosing(await keepsake.Vault.open(storage, native_host(), credential)) as vault:
            yield vault


async def add_format_1_slot(folder, credential):
    """The sample's own recovery key was not kept, so a slot is made as that version made it."""
    keys = json.loads((folder / "keys.json").read_bytes())
    secret = Reader(*folder_bytes(folder), passphrase=PASSPHRASE).secret
    slot = await wrap(native_host().cipher, credential, keys["vault"], secret)
    keys["slots"][credential.slot] = {
        "salt": b64encode(slot.salt).decode(),
        "sealed": b64encode(slot.sealed).decode(),
        "checksum": crc32(slot.salt + slot.sealed),
    }
    (folder / "keys.json").write_text(json.dumps(keys))


@pytest.fixture
async def old_vault(tmp_path):
    folder, key = shutil.copytree(FORMAT_1, tmp_path / "vault"), RecoveryKey.generate()
    await add_format_1_slot(folder, key)
    return folder, key


@pytest.fixture(params=["new", "migrated"])
async def any_vault(request, old_vault, tmp_path):
    if request.param == "migrated":
        async with keepsake.open(old_vault[0], passphrase=PASSPHRASE):
            return old_vault
    async with keepsake.create(tmp_path / "new", passphrase=PASSPHRASE) as vault:
        return tmp_path / "new", RecoveryKey(vault.recovery_key)


def assert_shut_out(old, folder):
    """Nothing that an old key file gave opens any part of the present one, or a new row."""
    key_file, rows = folder_bytes(folder)
    keys = json.loads(key_file)
    sealed = [(keys["manifest"], keys["salt"], "manifest", "")]
    for name, slot in keys["slots"].items():
        if "inherited" in slot:
            sealed.append((slot["inherited"], slot["salt"], "inherited", name))
        with pytest.raises(InvalidTag):
            old.unwrap(slot, name)
    for secret in (old.slot_key, old.manifest_secret, old.secret):
        for data, salt, purpose, name in sealed:
            with pytest.raises(InvalidTag):
                bound = {"purpose": purpose, "vault": old.vault, "name": name}
                unseal(secret, b64decode(data), salt=b64decode(salt), **bound)
    for name, salt in old.salts.items():
        if row := rows.get(row_id(salt)):
            assert SINCE.encode() not in old.open(row, salt, "shard", name)


async def test_a_changed_passphrase_opens_nothing_written_since(any_vault):
    folder, recovery_key = any_vault
    copy = folder_bytes(folder)
    async with keepsake.open(folder, passphrase=PASSPHRASE) as vault:
        await vault.change_passphrase(PASSPHRASE, NEW)
        await vault.memory().remember(SINCE)
    assert_shut_out(Reader(*copy, passphrase=PASSPHRASE), folder)

    (folder / "keys.json").write_bytes(copy[0])
    with pytest.raises(errors.WrongKeyError):
        async with keepsake.open(folder, passphrase=PASSPHRASE):
            pass
    reader = Reader(*folder_bytes(folder), recovery_key=recovery_key.text)
    assert SINCE.encode() in reader.plain_bytes()
    async with opened(folder, recovery_key) as vault:
        assert SINCE in texts(await vault.memory().all())


async def test_a_reset_shuts_out_the_old_passphrase_even_with_a_file_of_format_1(old_vault):
    folder, recovery_key = old_vault
    old = Reader(*folder_bytes(folder), passphrase=PASSPHRASE)
    async with opened(folder, recovery_key) as vault:
        await vault.reset_passphrase(recovery_key.text, NEW)
        await vault.memory().remember(SINCE)
    assert_shut_out(old, folder)
    for key in ({"passphrase": NEW}, {"recovery_key": recovery_key.text}):
        assert SINCE.encode() in Reader(*folder_bytes(folder), **key).plain_bytes()


async def test_a_replaced_recovery_key_opens_nothing_written_since(old_vault):
    folder, recovery_key = old_vault
    await add_format_1_slot(folder, DeviceKey(await native_host().cipher.keys(b"device")))
    olds = [Reader(*folder_bytes(folder), recovery_key=recovery_key.text)]
    async with keepsake.open(folder, passphrase=PASSPHRASE) as vault:
        assert vault.recovery_key_is_old
        key = await vault.new_recovery_key(PASSPHRASE)
        assert not vault.recovery_key_is_old
        olds.append(Reader(*folder_bytes(folder), recovery_key=key))
        key = await vault.new_recovery_key(PASSPHRASE)
        await vault.memory().remember(SINCE)
    assert SINCE.encode() in Reader(*folder_bytes(folder), recovery_key=key).plain_bytes()
    for old in olds:
        assert_shut_out(old, folder)


async def test_other_openings_follow_unless_their_own_credential_was_replaced(old_vault):
    folder, _ = old_vault
    device = DeviceKey(await native_host().cipher.keys(b"device"))
    await add_format_1_slot(folder, device)
    async with (
        opened(folder, device) as signed_in,
        keepsake.open(folder, passphrase=PASSPHRASE) as changing,
        keepsake.open(folder, passphrase=PASSPHRASE) as other,
    ):
        await changing.new_recovery_key(PASSPHRASE)
        await other.memory().remember("The user rows.")
        await changing.change_passphrase(PASSPHRASE, NEW)
        await changing.memory().remember(SINCE)
        assert {SINCE, "The user rows."} <= set(texts(await signed_in.memory().all()))
        for attempt in (other.memory().all(), other.memory().remember("The user sails.")):
            with pytest.raises(errors.LockedError, match="changed elsewhere"):
                await attempt


async def test_a_whole_older_vault_can_be_put_back(old_vault):
    folder, _ = old_vault
    async with keepsake.open(folder, passphrase=PASSPHRASE) as vault:
        await vault.memory().remember(SINCE)
    shutil.copytree(FORMAT_1, folder, dirs_exist_ok=True)
    async with keepsake.open(folder, passphrase=PASSPHRASE) as vault:
        assert "The user keeps bees." in texts(await vault.memory().all())
        assert await vault.repairs.check() == []
