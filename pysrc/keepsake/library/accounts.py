"""Named vaults that share one browser."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial
from typing import BinaryIO

from keepsake.backup.file import check_backup, open_backup
from keepsake.embedding.gateway import GatewayClient
from keepsake.errors import InvalidInputError, NotFoundError, VaultError, WrongKeyError
from keepsake.library.device_texts import PendingKey
from keepsake.library.vault import Vault
from keepsake.model.records import new_id
from keepsake.model.validation import valid_name
from keepsake.ports import AccountStore, Host
from keepsake.storage.credentials import Credential, DeviceKey, Passphrase, RecoveryKey
from keepsake.storage.sealed_store import SealedStore

# An account is listed without a name until it is whole, so that a half-made one can be found.
_UNNAMED = ""
# No vault has this id. Its lock is held by the one tab that is making an account.
_MAKING = "new-account"


class Accounts:
    def __init__(self, accounts: AccountStore, host: Host, gateway: GatewayClient | None) -> None:
        self._accounts = accounts
        self._host = host
        self._gateway = gateway

    async def names(self) -> list[str]:
        return sorted(filter(None, (await self._accounts.list()).values()), key=str.casefold)

    async def create(self, name: str, passphrase: str, *, keep_key: bool = False) -> Vault:
        """`keep_key` makes the recovery key a `PendingKey`, as `restore` and `join` always do."""
        async with self._making(name, passphrase) as (_, vault):
            if keep_key:
                await _keep_key(vault)
        return vault

    async def restore(self, name: str, file: BinaryIO, passphrase: str) -> Vault:
        """Make an account from a backup, whose passphrase becomes its own."""
        check_backup(file, self._host.age)
        # Another worker decrypts it while the new vault's key is derived here.
        opening = asyncio.create_task(open_backup(file, self._host.age, passphrase))
        try:
            async with self._making(name, passphrase) as (_, vault):
                await _keep_key(vault)
                await vault.backups.fill_new_vault(await opening)
        finally:
            # A passphrase that does not open the file is not called too short.
            await opening
        return vault

    async def join(self, name: str, passphrase: str, code: str, device: str) -> Vault:
        """Make an account from another device's pairing code."""
        async with self._making(name, passphrase) as (account, vault):
            await _keep_key(vault)
            # Pairing uses up the code, so keep the account from then on. It can sync later.
            give_name = partial(self._accounts.add, account, valid_name(name))
            await vault.syncing.fill_new_vault(code, name=device, on_paired=give_name)
        return vault

    async def remove_unfinished(self) -> None:
        """Undo what a tab left when it was closed while it made an account."""
        if _UNNAMED in (await self._accounts.list()).values():
            async with self._accounts.storage(_MAKING).exclusive():
                await self._destroy_unnamed()

    async def unlock(self, name: str, passphrase: str) -> Vault:
        return await self._open(name, Passphrase(passphrase))

    async def recover(self, name: str, recovery_key: str, new_passphrase: str) -> Vault:
        chosen, proof = Passphrase.chosen(new_passphrase), RecoveryKey(recovery_key)
        vault = await self._open(name, proof)
        await vault.core.store.sealed.set_credential(chosen, proof=proof)
        await PendingKey(vault).discard()
        return vault

    async def stay_signed_in(self, name: str, vault: Vault, passphrase: str) -> None:
        sealed, proof = vault.core.store.sealed, Passphrase(passphrase)
        keys = await self._accounts.create_device_keys(await self._require(name))
        await sealed.set_credential(DeviceKey(keys), proof=proof)

    async def resume(self, name: str) -> Vault | None:
        """Open an account that chose to stay signed in, and has not been locked since."""
        account = await self._find(name)
        keys = await self._accounts.device_keys(account) if account else None
        try:
            return await self._open(name, DeviceKey(keys)) if keys else None
        except WrongKeyError:
            return None

    async def stop_all_staying(self) -> None:
        """End Stay signed in for every account, whether or not a tab has it open."""
        for account in list(await self._accounts.list()):
            if keys := await self._accounts.device_keys(account):
                # A vault that this key does not open is not signed in.
                with suppress(VaultError):
                    storage = self._accounts.storage(account)
                    sealed = await SealedStore.open(storage, self._host.cipher, DeviceKey(keys))
                    await sealed.remove_slot(DeviceKey.slot)

    async def remove(self, name: str) -> None:
        """Delete an account without opening it, as when its keys are lost."""
        await self._destroy(await self._require(name))

    @asynccontextmanager
    async def _making(self, name: str, passphrase: str) -> AsyncIterator[tuple[str, Vault]]:
        """A new account's id and vault. It gets its name if the block succeeds."""
        async with self._accounts.storage(_MAKING).exclusive():
            if await self._find(name):
                raise InvalidInputError(
                    "This browser already has an account of that name. Unlock it, or choose "
                    "another."
                )
            account = new_id()
            await self._accounts.add(account, _UNNAMED)
            try:
                storage = self._accounts.storage(account)
                vault = await Vault.create(storage, self._host, passphrase, self._gateway)
                async with AsyncExitStack() as on_failure:
                    on_failure.push_async_callback(vault.aclose)
                    yield account, vault
                    await self._accounts.add(account, valid_name(name))
                    on_failure.pop_all()
            finally:
                await self._destroy_unnamed()

    async def _destroy_unnamed(self) -> None:
        for account, name in list((await self._accounts.list()).items()):
            if name == _UNNAMED:
                await self._destroy(account)

    async def _destroy(self, account: str) -> None:
        storage = self._accounts.storage(account)
        async with storage.exclusive():
            await storage.destroy()

    async def _open(self, name: str, credential: Credential) -> Vault:
        storage = self._accounts.storage(await self._require(name))
        return await Vault.open(storage, self._host, credential, self._gateway)

    async def _find(self, name: str) -> str | None:
        wanted = valid_name(name).casefold()
        accounts = await self._accounts.list()
        return next((each for each, known in accounts.items() if known.casefold() == wanted), None)

    async def _require(self, name: str) -> str:
        account = await self._find(name)
        if account is None:
            raise NotFoundError(
                "This browser has no account of that name. Check the name, and that the address "
                "and port are the ones you used before."
            )
        return account


async def _keep_key(vault: Vault) -> None:
    key, vault.recovery_key = vault.recovery_key, None
    await PendingKey(vault).keep(key or "")
