"""`vault.backups`: what the page, the command line and programs call."""

import asyncio
import os
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from os import PathLike
from pathlib import Path
from typing import BinaryIO

from keepsake.backup.file import Backup, open_backup, seal_backup
from keepsake.backup.reminders import Reminders
from keepsake.backup.restoration import Preview, Restoration
from keepsake.core import Core
from keepsake.errors import InvalidInputError, KeepsakeError, StorageError
from keepsake.learning.merging import after_merge, wording_without
from keepsake.model.records import Memory, Organization, Profile, Project
from keepsake.model.validation import valid_path
from keepsake.pacing import collector_paused
from keepsake.ports import Age
from keepsake.storage import damage
from keepsake.storage.merge import merge_replicas
from keepsake.storage.shard import CATALOG


async def read_backup(path: str | PathLike[str], age: Age, passphrase: str) -> Backup:
    with _opened(valid_path(path)) as file:
        return await open_backup(file, age, passphrase)


class Backups:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._store = core.store
        self.reminders = Reminders(core)

    async def make(self, passphrase: str) -> bytes:
        """The bytes of a backup of the whole account. The caller is trusted to keep them."""
        now = self._core.now()
        data = await seal_backup(self._store, self._core.host.age, passphrase, now)
        await self._note_backup(now)
        return data

    async def write(self, path: str | PathLike[str], passphrase: str) -> None:
        """An earlier file of that name stays whole until the new one is on disk."""
        target, now = valid_path(path), self._core.now()
        data = await seal_backup(self._store, self._core.host.age, passphrase, now)
        _replace_file(target, data)
        await self._note_backup(now)

    async def read(self, path: str | PathLike[str], passphrase: str) -> Backup:
        return await read_backup(path, self._core.host.age, passphrase)

    async def open(self, file: BinaryIO, passphrase: str) -> Backup:
        return await open_backup(file, self._core.host.age, passphrase)

    async def preview(self, backup: Backup) -> Preview:
        async with self._store.change():
            return await Restoration(self._store, backup).preview()

    async def restore(
        self, backup: Backup, *, bring_back: bool = False, leave_out: Collection[str] = ()
    ) -> None:
        """Merge a backup in one commit, which also repairs the damage that it covers.

        `bring_back` also restores what was deleted since, but for the ids in `leave_out`.
        """
        store = self._store
        # Damage to what is not loaded must be known, so that this backup can repair it.
        await store.sealed.check()
        await self._restore_lost_places(backup)
        async with store.change() as change:
            restoration = Restoration(store, backup)
            await restoration.apply(change, bring_back=bring_back, leave_out=leave_out)
            held = {each.id for each in store.all(Memory)}
            restored = {each.id for each in change.all(Memory)} - held
            if store.damaged:
                new = [each for each in change.entries.values() if store.entry(each.id) is None]
                saved = (each.entry for each in backup.replicas)
                damage.resolve(store, change, self._core.device_settings, new, source=saved)
        newer = held.difference(each.entry.id for each in backup.replicas)
        await after_merge(self._core, newer, restored)

    async def _restore_lost_places(self, backup: Backup) -> None:
        """Restore a damaged catalog's places under their old ids, to which other records refer."""
        async with self._store.change() as change:
            if CATALOG in damage.damaged_partitions(self._store):
                for entry in (replica.entry for replica in backup.replicas):
                    if isinstance(entry.record, Organization | Profile | Project):
                        change.merge(entry)

    async def fill_new_vault(self, backup: Backup) -> None:
        """Restore into a vault that was just created. If that fails, no vault is left."""
        has_places = any(isinstance(each.entry.record, Profile) for each in backup.loose)
        starters = [*self._store.all(Organization), *self._store.all(Profile)]
        try:
            with collector_paused():
                async with self._store.change() as change:
                    await merge_replicas(self._store, change, backup.loose, wording_without)
                    for partition, shards in backup.partitions.items():
                        change.add_partition(partition, shards)
                    for starter in starters if has_places else ():
                        change.delete(starter.id)
                    change.update(self._core.settings, backed_up_at=backup.created_at)
        except (KeepsakeError, asyncio.CancelledError):
            await self._store.sealed.destroy()
            raise

    async def _note_backup(self, at: datetime) -> None:
        # This backup lacks what is damaged, so the reminder stays.
        if damage.damaged_partitions(self._store):
            return
        # A full disk must not fail a backup that has been made.
        with suppress(StorageError):
            async with self._store.change() as change:
                change.update(self._core.settings, backed_up_at=at)


@contextmanager
def _opened(path: Path) -> Iterator[BinaryIO]:
    try:
        with path.expanduser().open("rb") as file:
            yield file
    except OSError as error:
        raise InvalidInputError(
            f"{path} cannot be read: {error.strerror}. Check the backup's path."
        ) from error


def _replace_file(path: Path, data: bytes) -> None:
    path = path.expanduser().resolve()
    try:
        with tempfile.TemporaryDirectory(prefix=".keepsake-", dir=path.parent) as folder:
            draft = Path(folder, "backup")
            with draft.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
    except OSError as error:
        raise StorageError(
            f"The backup could not be written to {path}: {error.strerror}. "
            "Name a file in a folder that exists, on a disk that has room."
        ) from error
