"""Backups on the page, and natively without the second that scrypt takes."""

from keepsake.backup.file import Backup
from keepsake.storage.replicas import all_replicas

BACKUP_PASSPHRASE = "a different pass phrase"


async def snapshot(vault):
    store = vault.core.store
    async with store.change():
        return Backup(vault.core.now(), [replica async for replica in all_replicas(store)])


async def entries(vault):
    return {replica.entry.id: replica.entry for replica in (await snapshot(vault)).replicas}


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
