"""Named vaults that share one browser."""

from typing import BinaryIO

from keepsake.embedding.gateway import GatewayClient
from keepsake.errors import InvalidInputError, NotFoundError, WrongKeyError
from keepsake.library.vault import Vault
from keepsake.memory.records import new_id
from keepsake.memory.validation import valid_name
from keepsake.ports import AccountStore, Host
from keepsake.vault.backup_file import open_backup
from keepsake.vault.credentials import Credential, DeviceKey, Passphrase, RecoveryKey


class Accounts:
    def __init__(self, store: AccountStore, host: Host, gateway: GatewayClient | None) -> None:
        self._store = store
        self._host = host
        self._gateway = gateway

    async def names(self) -> list[str]:
        return sorted((await self._store.list()).values(), key=str.casefold)

    async def create(self, name: str, passphrase: str) -> Vault:
        if await self._find(name):
            raise InvalidInputError(
                "This browser already has an account of that name. Unlock it, or choose another."
            )
        account = new_id()
        storage = self._store.storage(account)
        vault = await Vault.create(storage, self._host, passphrase, self._gateway)
        await self._store.add(account, valid_name(name))
        return vault

    async def restore(self, name: str, file: BinaryIO, passphrase: str) -> Vault:
        """Make an account from a backup, whose passphrase becomes its own."""
        backup = await open_backup(file, self._host.age, passphrase)
        vault = await self.create(name, passphrase)
        await vault.backups.fill_new_vault(backup)
        return vault

    async def join(self, name: str, passphrase: str, code: str, device: str) -> Vault:
        """Make an account from another device's pairing code."""
        vault = await self.create(name, passphrase)
        await vault.syncing.fill_new_vault(code, name=device)
        return vault

    async def unlock(self, name: str, passphrase: str) -> Vault:
        return await self._open(name, Passphrase(passphrase))

    async def recover(self, name: str, recovery_key: str, new_passphrase: str) -> Vault:
        chosen, proof = Passphrase.chosen(new_passphrase), RecoveryKey(recovery_key)
        vault = await self._open(name, proof)
        await vault.core.ledger.store.set_credential(chosen, proof=proof)
        return vault

    async def stay_signed_in(self, name: str, vault: Vault, passphrase: str) -> None:
        store, proof = vault.core.ledger.store, Passphrase(passphrase)
        keys = await self._store.create_device_keys(await self._require(name))
        await store.set_credential(DeviceKey(keys), proof=proof)

    async def resume(self, name: str) -> Vault | None:
        """Open an account that chose to stay signed in, and has not been locked since."""
        account = await self._find(name)
        keys = await self._store.device_keys(account) if account else None
        try:
            return await self._open(name, DeviceKey(keys)) if keys else None
        except WrongKeyError:
            return None

    async def remove(self, name: str) -> None:
        """Delete an account without opening it, as when its keys are lost."""
        storage = self._store.storage(await self._require(name))
        async with storage.exclusive():
            await storage.destroy()

    async def _open(self, name: str, credential: Credential) -> Vault:
        storage = self._store.storage(await self._require(name))
        return await Vault.open(storage, self._host, credential, self._gateway)

    async def _find(self, name: str) -> str | None:
        wanted = valid_name(name).casefold()
        accounts = await self._store.list()
        return next((each for each, known in accounts.items() if known.casefold() == wanted), None)

    async def _require(self, name: str) -> str:
        account = await self._find(name)
        if account is None:
            raise NotFoundError(
                "This browser has no account of that name. Check the name, and that the address "
                "and port are the ones you used before."
            )
        return account
