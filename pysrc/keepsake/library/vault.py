"""An open vault: its keys, settings and background work, and the way to its memory."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from os import PathLike
from typing import Any

from keepsake.core import Core
from keepsake.embedding.gateway import GatewayClient
from keepsake.embedding.router import Router
from keepsake.errors import VaultError, WrongKeyError
from keepsake.exchange.quarantine import Quarantine
from keepsake.library.scoped import ScopedMemory
from keepsake.library.services import Services
from keepsake.model.callers import Address, Policy
from keepsake.model.levels import Level
from keepsake.model.records import Assistant, DeviceSettings, Repository, Settings
from keepsake.model.scopes import Place
from keepsake.model.validation import valid_name, with_fields
from keepsake.ports import Host, Storage
from keepsake.storage.credentials import Credential, DeviceKey, Passphrase, RecoveryKey
from keepsake.storage.key_file import parse_key_file
from keepsake.storage.places import DEFAULT_ORGANIZATION, DEFAULT_PROFILE, Places
from keepsake.storage.record_store import RecordStore
from keepsake.storage.sealed_store import SealedStore
from keepsake.sync.engine import SyncReport

# On the page, whatever stored a text goes on to draw or to send, and needs the lock for that.
_HEAD_START_SECONDS = 0.2


class Vault(Services):
    """Programs call `memory`. The other attributes act as the owner, whom no level limits."""

    def __init__(self, core: Core) -> None:
        super().__init__(core)
        self.recovery_key: str | None = None
        """Set only in a vault that was just created. Keepsake cannot show it again."""
        self._unembedded = asyncio.Event()
        self._embedding = asyncio.create_task(self._embed_in_background())
        self._purging = asyncio.create_task(self.quarantine.keep_purging())
        self._proposing = asyncio.create_task(self.imports.learning.keep_learning())
        core.router.on_arrival.append(self.imports.learning.wake)
        core.store.on_update.append(self._unembedded.set)
        core.store.on_update.append(self.tracing.upgrade)
        core.router.on_status.append(self._unembedded.set)

    @classmethod
    async def create(
        cls, storage: Storage, host: Host, passphrase: str, gateway: GatewayClient | None = None
    ) -> "Vault":
        recovery_key = RecoveryKey.generate()
        credentials: list[Credential] = [Passphrase.chosen(passphrase), recovery_key]
        sealed = await SealedStore.create(storage, host.cipher, credentials)
        vault = await cls._over(sealed, host, gateway)
        vault.recovery_key = recovery_key.text
        return vault

    @classmethod
    async def open(
        cls,
        storage: Storage,
        host: Host,
        credential: Credential,
        gateway: GatewayClient | None = None,
    ) -> "Vault":
        return await cls._over(
            await SealedStore.open(storage, host.cipher, credential), host, gateway
        )

    @classmethod
    async def unlock(cls, storage: Storage, host: Host, passphrase: str) -> "Vault":
        return await cls.open(storage, host, Passphrase(passphrase))

    @classmethod
    async def recover(cls, storage: Storage, host: Host, recovery_key: str) -> "Vault":
        return await cls.open(storage, host, RecoveryKey(recovery_key))

    @classmethod
    async def resume(
        cls, storage: Storage, host: Host, read_key: Callable[[], Awaitable[str | None]]
    ) -> "Vault | None":
        """Open with the key that `trust_device` was given. It is read only if there is one."""
        async with storage.exclusive():
            slots = parse_key_file(await storage.read_key_file()).slots
        if DeviceKey.slot in slots and (key := await read_key()):
            with suppress(WrongKeyError):
                return await cls.open(storage, host, await _device_key(host, key))
        return None

    @classmethod
    async def _over(cls, sealed: SealedStore, host: Host, gateway: GatewayClient | None) -> "Vault":
        core = Core(RecordStore(sealed, host.clock), host, Router(host, gateway))
        await core.store.refresh()
        # Damage can take an organization's profiles and leave the organization.
        await Places(core.store).ensure_profiles()
        await Quarantine(core).purge()
        vault = cls(core)
        vault.tracing.upgrade()
        await vault.tracing.wait()
        return vault

    def memory(
        self,
        *,
        organization: str = DEFAULT_ORGANIZATION,
        profile: str = DEFAULT_PROFILE,
        project: str | None = None,
        level: Level | str = Level.PRIVATE,
    ) -> ScopedMemory:
        """Memory as a chat of this level has it. A place is created when first written to."""
        project = None if project is None else valid_name(project)
        address = Address(valid_name(organization), valid_name(profile), project)
        return self.scoped(address, Policy.for_program(Level.parse(level)))

    def scoped(self, where: Address | Place, policy: Policy) -> ScopedMemory:
        """Memory for one of Keepsake's own callers: the owner, a chat or an assistant."""
        return ScopedMemory(self, where, policy)

    def memory_for(
        self, assistant: Assistant, project: str | Repository | None = None
    ) -> ScopedMemory:
        """Memory at a connected assistant's level and place, or in a project inside that place."""
        where = self.assistants.where(assistant, project)
        return self.scoped(where, Policy.for_assistant(assistant.level, assistant.id))

    @property
    def settings(self) -> Settings:
        return self.core.settings

    async def configure(self, **switches: Any) -> None:
        """Change fields of `Settings`."""
        async with self.core.store.change() as change:
            change.put(with_fields(self.settings, **switches))
        self.imports.learning.wake()

    @property
    def device_settings(self) -> DeviceSettings:
        return self.core.device_settings

    async def configure_device(self, **fields: Any) -> None:
        """Change fields of `DeviceSettings`, which stay on this device."""
        async with self.core.store.change() as change:
            change.put(with_fields(self.device_settings, **fields))

    async def backup(self, path: str | PathLike[str], *, passphrase: str) -> None:
        """Write the whole account to an age file, which `keepsake.restore` and `age -d` open."""
        await self.backups.write(path, passphrase)

    async def start_sync(self, relay: str, *, name: str = "", token: str = "") -> str:
        """Switch sync on, unless it is on already, and return a code that pairs one device.

        `name` is this device's. `token` is the operator's, for a relay that asks for one.
        """
        if (await self.syncing.read_status()).is_paired:
            return await self.syncing.invite(relay)
        await self.syncing.start(relay, name=name, token=token)
        return await self.syncing.invite()

    async def sync(self) -> SyncReport:
        """Exchange changes with the other devices once. `syncing.live.run()` keeps doing so."""
        return await self.syncing.run()

    @property
    def recovery_key_is_old(self) -> bool:
        """Whether a key file of format 1, with its passphrase, still leads to this vault's keys."""
        slot = self.core.store.sealed.slots.get(RecoveryKey.slot)
        return slot is not None and bool(slot.inherited)

    @property
    def passphrase_version(self) -> bytes:
        """It differs after the passphrase has been changed."""
        slot = self.core.store.sealed.slots.get(Passphrase.slot)
        return slot.salt if slot else b""

    async def check_passphrase(self, passphrase: str) -> None:
        await self.core.store.sealed.verify(Passphrase(passphrase))

    async def change_passphrase(self, current: str, new: str) -> None:
        chosen = Passphrase.chosen(new)
        await self.core.store.sealed.set_credential(chosen, proof=Passphrase(current))

    async def reset_passphrase(self, recovery_key: str, new: str) -> None:
        chosen = Passphrase.chosen(new)
        await self.core.store.sealed.set_credential(chosen, proof=RecoveryKey(recovery_key))

    async def new_recovery_key(self, passphrase: str) -> str:
        """Replace the recovery key. The old one stops working."""
        recovery_key = RecoveryKey.generate()
        await self.core.store.sealed.set_credential(recovery_key, proof=Passphrase(passphrase))
        return recovery_key.text

    async def trust_device(self, key: str, passphrase: str, ceiling: Level | None) -> None:
        """Let a key that this device keeps open the vault. Commands read up to any `ceiling`."""
        sealed, proof = self.core.store.sealed, Passphrase(passphrase)
        await sealed.verify(proof)
        # The ceiling comes first, so that the new key never works under an older, higher one.
        await self.configure_device(device_key_ceiling=ceiling)
        await sealed.set_credential(await _device_key(self.host, key), proof=proof)

    @property
    def has_device_key(self) -> bool:
        return DeviceKey.slot in self.core.store.sealed.slots

    async def remove_device_key(self) -> None:
        await self.core.store.sealed.remove_slot(DeviceKey.slot)

    async def distrust_device(self) -> None:
        await self.remove_device_key()
        await self.configure_device(device_key_ceiling=None)

    async def destroy(self, passphrase: str) -> None:
        """Leave the paired devices, and delete the vault from this one."""
        await self.core.store.sealed.verify(Passphrase(passphrase))
        await self.syncing.unpair_before_deletion()
        await self.core.store.sealed.destroy()

    async def aclose(self) -> None:
        await self.deliveries.aclose()
        await self.core.store.sealed.close()
        await self.tracing.aclose()
        self._embedding.cancel()
        self._purging.cancel()
        self._proposing.cancel()
        await self.core.router.aclose()
        await asyncio.wait([self._purging, self._embedding, self._proposing])

    async def _embed_in_background(self) -> None:
        while await self._unembedded.wait():
            if not self.host.waits_for_models:
                await asyncio.sleep(_HEAD_START_SECONDS)
            self._unembedded.clear()
            # A vault that cannot be written tells the user at their own next save.
            with suppress(VaultError):
                await self.backfill.fill_everything()


async def _device_key(host: Host, key: str) -> DeviceKey:
    return DeviceKey(await host.cipher.keys(key.encode()))
