"""Backups without the second that scrypt takes, and what a vault holds, for comparing."""

from keepsake.vault.backup_file import Backup
from keepsake.vault.transfer import all_parcels

BACKUP_PASSPHRASE = "a different pass phrase"


async def snapshot(vault):
    ledger = vault.core.ledger
    async with ledger.change():
        return Backup(vault.core.now(), [parcel async for parcel in all_parcels(ledger)])


async def entries(vault):
    return {parcel.entry.id: parcel.entry for parcel in (await snapshot(vault)).parcels}


async def restore_twice(vault, backup, **choices):
    """The second time must change nothing, not even a clock."""
    await vault.backups.restore(backup, **choices)
    once = await entries(vault)
    await vault.backups.restore(backup, **choices)
    assert await entries(vault) == once
