"""A new recovery key, kept sealed until the user says that they have saved it."""

from contextlib import suppress

from keepsake.errors import StorageError
from keepsake.library.device_texts import DeviceTexts
from keepsake.library.vault import Vault

_NAME = "recovery"


class PendingKey:
    def __init__(self, vault: Vault) -> None:
        self._texts = DeviceTexts(vault.core.store, "pending-key")

    async def read(self) -> str | None:
        return (await self._texts.read()).get(_NAME) if self._texts.stored_keys() else None

    async def keep(self, key: str) -> None:
        await self._texts.write({_NAME: key})

    async def discard(self) -> None:
        # A full disk must not keep the user out. The key is then shown once more.
        with suppress(StorageError):
            await self._texts.write({_NAME: ""})
