"""Text that was typed and not yet sent."""

from collections.abc import Mapping

from keepsake.library.device_texts import DeviceTexts
from keepsake.library.vault import Vault
from keepsake.storage.change import Change


class Drafts:
    """A key is `<owner>/<field>`. The owner is a chat or a place, whose drafts go with it."""

    def __init__(self, vault: Vault) -> None:
        self._store = vault.core.store
        self._texts = DeviceTexts(self._store, "drafts")

    async def read(self) -> dict[str, str]:
        texts = await self._texts.read() if self._texts.stored_keys() else {}
        return {key: text for key, text in texts.items() if self._has_owner(key)}

    async def save(self, drafts: Mapping[str, str]) -> None:
        await self._texts.write({key: text for key, text in drafts.items() if self._has_owner(key)})

    def made(self, change: Change) -> bool:
        return self._texts.are_in(change)

    def orphans(self) -> list[str]:
        return [key for key in self._texts.stored_keys() if not self._has_owner(key)]

    async def remove_orphans(self) -> None:
        if orphans := self.orphans():
            await self._texts.write(dict.fromkeys(orphans, ""))

    def _has_owner(self, key: str) -> bool:
        """An Incognito chat is no record, so nothing of it can be stored."""
        entry = self._store.entry(key.partition("/")[0])
        return entry is not None and entry.record is not None
