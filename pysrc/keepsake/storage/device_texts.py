"""Texts that are sealed in a vault but stay on this device: neither synced nor backed up."""

from collections.abc import Mapping

from keepsake.storage.change import Change
from keepsake.storage.record_store import RecordStore
from keepsake.storage.shard import ATTACHMENTS


class DeviceTexts:
    """One named group of them. A text that is replaced or removed is destroyed, as a record is."""

    def __init__(self, store: RecordStore, group: str) -> None:
        self._store = store
        self._prefix = f"{ATTACHMENTS}/{group}/"

    def stored_keys(self) -> list[str]:
        names = self._store.sealed.manifest.salts
        return [name.removeprefix(self._prefix) for name in names if name.startswith(self._prefix)]

    def are_in(self, change: Change) -> bool:
        return any(name.startswith(self._prefix) for name in change.attachments)

    async def read(self) -> dict[str, str]:
        """A damaged text is left out: it must not keep the vault from opening."""
        async with self._store.sealed.exclusive():
            names = [self._prefix + key for key in self.stored_keys()]
            blobs = await self._store.sealed.read_intact(names, bytes)
        return {name.removeprefix(self._prefix): blob.decode() for name, blob in blobs.items()}

    async def write(self, texts: Mapping[str, str]) -> None:
        """An empty text removes its key."""
        async with self._store.change() as change:
            stored = self.stored_keys()
            for key, text in texts.items():
                if text or key in stored:
                    change.attachments[self._prefix + key] = text.encode() or None
