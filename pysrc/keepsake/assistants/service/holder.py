"""Keeping the vault open: unlocking it, locking it, and syncing it meanwhile."""

import asyncio
import gc
import hmac
import time
from collections.abc import Coroutine
from contextlib import AsyncExitStack, aclosing, suppress
from dataclasses import dataclass, field
from typing import Any

from keepsake.assistants.service import system_keyring
from keepsake.assistants.service.client import LOCKED
from keepsake.assistants.service.files import ServiceFiles
from keepsake.assistants.service.log import log_failure
from keepsake.errors import KeepsakeError, LockedError, NotFoundError
from keepsake.hosts.native.folder import use_folder
from keepsake.library.vault import Vault
from keepsake.model.callers import Address, Policy
from keepsake.model.levels import Level

# A locked keyring asks its user at every try.
_KEYRING_RETRY_SECONDS = 30
# Less than a new service waits for the one that it replaces.
_FINISHING_SECONDS = 3


@dataclass(frozen=True)
class Grant:
    """`keepsake unlock` lets commands use the vault without the passphrase."""

    level: Level | None = None


@dataclass
class HeldVault:
    vault: Vault
    resources: AsyncExitStack
    tasks: set[asyncio.Task[None]] = field(default_factory=set)
    upkeep: set[asyncio.Task[None]] = field(default_factory=set)
    """Unlike `tasks`, this is not waited for when the vault is closed."""
    passphrase: str | None = field(default=None, repr=False)
    """Kept to check later commands without Argon2id, and to stay unlocked across an upgrade."""
    passphrase_version: bytes = b""
    grant: Grant | None = None
    written: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def chosen_ceiling(self) -> Level | None:
        """The level that the user named, to `keepsake unlock` or else to `keepsake keyring`."""
        if self.grant and self.grant.level:
            return self.grant.level
        return self.vault.device_settings.device_key_ceiling if self.vault.has_device_key else None

    @property
    def ceiling(self) -> Level | None:
        """How far a command goes without the passphrase."""
        return self.chosen_ceiling or (Level.ANONYMOUS if self.grant else None)


class VaultHolder:
    def __init__(self, files: ServiceFiles) -> None:
        self.files = files
        self.held: HeldVault | None = None
        self._changing = asyncio.Lock()
        self._next_keyring_try = 0.0

    async def vault(self) -> Vault:
        return (await self.current()).vault

    async def current(self) -> HeldVault:
        """Opens it with the keyring if need be. Raises `LockedError` if that cannot be done."""
        async with self._changing:
            if self.files.locked.exists():
                await self._close()
                raise LockedError(LOCKED)
            if self.held and not await _is_still_open(self.held):
                await self._close()
            if self.held is None and time.monotonic() >= self._next_keyring_try:
                self.held = await self._open(None)
            if self.held is None:
                raise LockedError(LOCKED)
            return self.held

    async def unlock(self, passphrase: str) -> HeldVault:
        async with self._changing:
            if self.held:
                with suppress(LockedError):
                    await self.check_passphrase(self.held, passphrase)
                    self.files.locked.unlink(missing_ok=True)
                    return self.held
                await self._close()
            self.held = await self._open(passphrase)
            assert self.held
            self.files.locked.unlink(missing_ok=True)
            return self.held

    async def check_passphrase(self, held: HeldVault, passphrase: str) -> None:
        await held.vault.refresh()
        version = held.vault.passphrase_version
        known = held.passphrase if held.passphrase_version == version else None
        if not (known and hmac.compare_digest(_bytes(known), _bytes(passphrase))):
            await held.vault.check_passphrase(passphrase)
            held.passphrase, held.passphrase_version = passphrase, version

    async def aclose(self) -> None:
        async with self._changing:
            await self._close()

    def spawn(self, work: Coroutine[Any, Any, object]) -> None:
        """Go on with something after the answer has gone. Closing the vault waits briefly."""
        if self.held is None:
            work.close()
        else:
            _spawn(self.held.tasks, work)

    async def _open(self, passphrase: str | None) -> HeldVault | None:
        async with AsyncExitStack() as stack:
            folder = await stack.enter_async_context(use_folder(self.files.home))
            if not folder.holds_vault:
                raise NotFoundError(f"There is no vault in {self.files.home}. Run `keepsake init`.")
            if passphrase is not None:
                vault = await Vault.unlock(folder.storage, folder.host, passphrase)
            elif resumed := await Vault.resume(folder.storage, folder.host, self._keyring_key):
                vault = resumed
            else:
                return None
            await stack.enter_async_context(aclosing(vault))
            held = HeldVault(vault, stack.pop_all())
        held.passphrase, held.passphrase_version = passphrase, vault.passphrase_version
        self._next_keyring_try = 0.0
        vault.on_commit(lambda _: held.written.set())
        _spawn(held.upkeep, vault.syncing.live.run())
        _spawn(held.upkeep, _warm_up(vault))
        return held

    async def _keyring_key(self) -> str | None:
        self._next_keyring_try = time.monotonic() + _KEYRING_RETRY_SECONDS
        return await asyncio.to_thread(system_keyring.read_key_apart, self.files.home)

    async def _close(self) -> None:
        held, self.held = self.held, None
        if held:
            if held.tasks:
                await asyncio.wait(held.tasks, timeout=_FINISHING_SECONDS)
            unfinished = held.tasks | held.upkeep
            for task in unfinished:
                task.cancel()
            await asyncio.gather(*unfinished, return_exceptions=True)
            await held.resources.aclose()
            gc.unfreeze()


async def _is_still_open(held: HeldVault) -> bool:
    """False once another process has locked the vault, or removed the key that opened it."""
    try:
        await held.vault.refresh()
    except LockedError:
        return False
    return bool(held.passphrase) or held.vault.has_device_key


def _spawn(tasks: set[asyncio.Task[None]], work: Coroutine[Any, Any, object]) -> None:
    def done(task: asyncio.Task[Any]) -> None:
        tasks.discard(task)
        if error := None if task.cancelled() else task.exception():
            log_failure(error)

    task: asyncio.Task[Any] = asyncio.create_task(work)
    tasks.add(task)
    task.add_done_callback(done)


async def _warm_up(vault: Vault) -> None:
    """Load the model and the index now, so that the first prompt does not wait for them."""
    with suppress(KeepsakeError):
        await vault.router.on_device(["ready"])
        # The owner's prompt is embedded on this device.
        await vault.scoped(Address(), Policy.for_owner()).build_context("What should I do today?")
        # Otherwise a full collection walks every record, in the middle of some prompt.
        gc.freeze()


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
