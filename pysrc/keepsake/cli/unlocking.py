"""Finding the vault and opening it: by the environment, the system keyring or a prompt."""

from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, suppress
from dataclasses import dataclass, field

from keepsake.assistants.environment import (
    PASSPHRASE,
    given,
    home,
)
from keepsake.assistants.service import system_keyring
from keepsake.assistants.service.client import ServiceClient
from keepsake.assistants.service.files import ServiceFiles
from keepsake.cli import terminal
from keepsake.errors import LockedError, NotFoundError, PrivacyError, ServiceError
from keepsake.hosts.native.folder import use_folder
from keepsake.library.vault import Vault
from keepsake.model import privacy
from keepsake.model.levels import Level
from keepsake.ports import Folder


@dataclass(frozen=True)
class Need:
    """What an unlock must allow. If the keyring falls short, the passphrase is asked for."""

    level: Level = Level.ANONYMOUS
    passphrase: bool = False
    may_prompt: bool = True


@dataclass(frozen=True)
class Unlocked:
    vault: Vault
    ceiling: Level
    passphrase: str = field(default="", repr=False)
    """Empty after a keyring unlock."""


def secret(variable: str, prompt: str, *, twice: bool = False, may_prompt: bool = True) -> str:
    if value := given(variable):
        return value
    if not (may_prompt and terminal.is_attended()):
        raise LockedError(
            f"There is no terminal in which to ask for the {prompt.lower()}. Set {variable}"
            + (
                ", or see `keepsake unlock --help` and `keepsake keyring --help`."
                if variable == PASSPHRASE
                else "."
            )
        )
    return terminal.ask_secret(prompt, twice=twice)


async def has_vault() -> bool:
    async with use_folder(home()) as folder:
        return folder.holds_vault


@asynccontextmanager
async def existing_folder() -> AsyncIterator[Folder]:
    async with use_folder(home()) as folder:
        if not folder.holds_vault:
            raise NotFoundError(
                f"There is no vault in {home()}. Run `keepsake init`, or `keepsake pair CODE`."
            )
        yield folder


async def require_vault() -> None:
    async with existing_folder():
        pass


@asynccontextmanager
async def unlock(need: Need) -> AsyncIterator[Unlocked]:
    async with existing_folder() as folder:
        unlocked = await _by_keyring(folder, need) or await _by_passphrase(folder, need)
        async with aclosing(unlocked.vault):
            yield unlocked


async def enable_keyring(unlocked: Unlocked, ceiling: Level | None) -> None:
    """Without a ceiling, the key serves connected assistants and no command."""
    key = system_keyring.store_new_key(home())
    await unlocked.vault.trust_device(key, unlocked.passphrase, ceiling)


async def disable_keyring(vault: Vault) -> None:
    await vault.distrust_device()
    system_keyring.delete_key(home())


async def unlock_service(unlocked: Unlocked) -> bool:
    """Start and unlock it. True if the keyring will unlock it again after a restart."""
    if not unlocked.vault.has_device_key:
        with suppress(ServiceError):
            await enable_keyring(unlocked, None)
    ServiceClient().unlock(unlocked.passphrase)
    return unlocked.vault.has_device_key


async def _by_passphrase(folder: Folder, need: Need) -> Unlocked:
    passphrase = secret(PASSPHRASE, "Passphrase", may_prompt=need.may_prompt)
    vault = await Vault.unlock(folder.storage, folder.host, passphrase)
    return Unlocked(vault, Level.ENCRYPTED, passphrase)


async def _by_keyring(folder: Folder, need: Need) -> Unlocked | None:
    if need.passphrase or given(PASSPHRASE) or ServiceFiles(home()).locked.exists():
        return None
    vault = await Vault.resume(folder.storage, folder.host, _keyring_key)
    if vault is None:
        return None
    ceiling = vault.device_settings.device_key_ceiling
    if ceiling is None:
        await vault.aclose()
        return None
    if privacy.is_within(need.level, ceiling):
        return Unlocked(vault, ceiling)
    await vault.aclose()
    shortfall = f"The keyring unlocks up to {ceiling.label}, and this needs {need.level.label}."
    if not (need.may_prompt and terminal.is_attended()):
        raise PrivacyError(f"{shortfall} Run it in a terminal, or choose a lower --level.")
    terminal.tell(shortfall)
    return None


async def _keyring_key() -> str | None:
    return system_keyring.read_key(home())
