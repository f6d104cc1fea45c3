"""Backups on the page, and natively without the second that scrypt takes."""

import io

from keepsake.backup.file import open_backup, seal_backup
from keepsake.storage.replicas import all_shards, portable_entries

BACKUP_PASSPHRASE = "a different pass phrase"


class Unencrypted:
    """Stands in for age where a test is about the lines inside."""

    max_work_factor = 20
    head = b"age-encryption.org/v1\n-> scrypt salt 18\n"

    async def encrypt(self, plain, passphrase):
        return plain

    async def decrypt(self, file, passphrase):
        return file.read().removeprefix(self.head)


async def plain_backup(vault):
    return await seal_backup(vault.core.store, Unencrypted(), BACKUP_PASSPHRASE, vault.core.now())


async def read_plain(plain):
    return await open_backup(io.BytesIO(Unencrypted.head + plain), Unencrypted(), "any")


async def snapshot(vault):
    return await read_plain(await plain_backup(vault))


async def stored_entries(store):
    async with store.change():
        shards = [shard async for _, shard in all_shards(store)]
    return {entry.id: entry for shard in shards for entry in portable_entries(shard)}


async def entries(vault):
    return await stored_entries(vault.core.store)


async def restore_twice(vault, backup, **choices):
    """The second time must change nothing, not even a clock."""
    await vault.backups.restore(backup, **choices)
    once = await entries(vault)
    await vault.backups.restore(backup, **choices)
    assert await entries(vault) == once


def download_backup(person, path):
    person.visit("settings/account/backup")
    person.button("Make a backup").click()
    person.field("Backup passphrase").fill(BACKUP_PASSPHRASE)
    person.field("Confirm passphrase").fill(BACKUP_PASSPHRASE)
    with person.page.expect_download() as download:
        person.button("Download").click()
    download.value.save_as(path)


def submit_backup(person, path, button, passphrase=BACKUP_PASSPHRASE):
    person.field("Backup file").set_input_files(path)
    person.field("Backup passphrase").fill(passphrase)
    person.button(button).click()
