"""What the page keeps across a reload: unsent drafts, and an unacknowledged recovery key."""

from collections.abc import Callable, Mapping
from contextlib import suppress

from keepsake.errors import StorageError
from keepsake.library.vault import Vault
from keepsake.storage.change import Change
from keepsake.storage.device_texts import DeviceTexts


class Drafts:
    """Text that was typed and not yet sent.

    A key is `<owner>/<field>`. The owner is a chat or a place, whose drafts go with it.
    """

    def __init__(self, vault: Vault) -> None:
        self._store = vault.core.store
        self._texts = DeviceTexts(self._store, "drafts")

    async def read(self) -> dict[str, str]:
        texts = await self._texts.read() if self._texts.stored_keys() else {}
        return {key: text for key, text in texts.items() if self._has_owner(key)}

    async def save(self, drafts: Mapping[str, str]) -> None:
        await self._texts.write({key: text for key, text in drafts.items() if self._has_owner(key)})

    def on_other_commit(self, listener: Callable[[], None]) -> None:
        """Call it after each change that is made here, unless that stored a draft."""

        def notify(change: Change) -> None:
            if not self._texts.are_in(change):
                listener()

        self._store.on_commit.append(notify)

    def orphans(self) -> list[str]:
        return [key for key in self._texts.stored_keys() if not self._has_owner(key)]

    async def remove_orphans(self) -> None:
        if orphans := self.orphans():
            await self._texts.write(dict.fromkeys(orphans, ""))

    def _has_owner(self, key: str) -> bool:
        """Whether a draft's chat or place is stored. An Incognito chat never is."""
        entry = self._store.entry(key.partition("/")[0])
        return entry is not None and entry.record is not None


class PendingKey:
    """A new recovery key, kept until the user says that they have saved it."""

    def __init__(self, vault: Vault) -> None:
        self._texts = DeviceTexts(vault.core.store, "pending-key")

    async def read(self) -> str | None:
        return (await self._texts.read()).get("recovery") if self._texts.stored_keys() else None

    async def keep(self, key: str) -> None:
        await self._texts.write({"recovery": key})

    async def discard(self) -> None:
        # A full disk must not keep the user out. The key is then shown once more.
        with suppress(StorageError):
            await self._texts.write({"recovery": ""})
