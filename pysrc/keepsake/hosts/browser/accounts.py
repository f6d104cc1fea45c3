"""The accounts that share this browser."""

from keepsake.hosts.browser.bridge import bridge, storage_errors
from keepsake.hosts.browser.cipher import BrowserKeys
from keepsake.hosts.browser.storage import BrowserStorage
from keepsake.ports import Keys, Storage


class BrowserAccounts:
    async def list(self) -> dict[str, str]:
        """The account names, by vault id."""
        with storage_errors():
            vault_ids, names = await bridge.listAccounts()
        return dict(zip(vault_ids, names, strict=True))

    async def add(self, vault_id: str, name: str) -> None:
        with storage_errors():
            await bridge.addAccount(vault_id, name)

    def storage(self, vault_id: str) -> Storage:
        return BrowserStorage(vault_id)

    async def device_keys(self, vault_id: str) -> Keys | None:
        """The keys that keep this account signed in here, if it ever chose that."""
        with storage_errors():
            keys = await bridge.deviceKeys(vault_id)
        return None if keys is None else BrowserKeys(keys)

    async def create_device_keys(self, vault_id: str) -> Keys:
        """Replace the device's keys with fresh ones, whose secret no script can read."""
        with storage_errors():
            return BrowserKeys(await bridge.createDeviceKeys(vault_id))
