"""Finding the vault and opening it: by the environment, the system keyring or a prompt."""

import os
import secrets
from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType

from platformdirs import user_data_path

from keepsake.cli import terminal
from keepsake.errors import LockedError, NotFoundError, PrivacyError, ServiceError
from keepsake.hosts.folder import Folder
from keepsake.hosts.native.folder import use_folder
from keepsake.library.vault import Vault
from keepsake.model import privacy
from keepsake.model.levels import Level

PASSPHRASE = "KEEPSAKE_PASSPHRASE"
NEW_PASSPHRASE = "KEEPSAKE_NEW_PASSPHRASE"
BACKUP_PASSPHRASE = "KEEPSAKE_BACKUP_PASSPHRASE"
RECOVERY_KEY = "KEEPSAKE_RECOVERY_KEY"

_KEYRING_SERVICE = "keepsake"
_DEVICE_KEY_BYTES = 32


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


def home() -> Path:
    named = given("KEEPSAKE_HOME")
    return Path(named).expanduser().resolve() if named else user_data_path("keepsake", False)


def given(variable: str) -> str | None:
    return os.environ.get(variable) or None


def secret(variable: str, prompt: str, *, twice: bool = False, may_prompt: bool = True) -> str:
    if value := given(variable):
        return value
    if not (may_prompt and terminal.is_attended()):
        raise LockedError(
            f"There is no terminal in which to ask for the {prompt.lower()}. Set {variable}"
            + (", or see `keepsake keyring --help`." if variable == PASSPHRASE else ".")
        )
    return terminal.ask_secret(prompt, twice=twice)


def environment_for_children() -> dict[str, str]:
    held_back = (PASSPHRASE, NEW_PASSPHRASE, BACKUP_PASSPHRASE, RECOVERY_KEY)
    return {name: value for name, value in os.environ.items() if name not in held_back}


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


@asynccontextmanager
async def unlock(need: Need) -> AsyncIterator[Unlocked]:
    async with existing_folder() as folder:
        unlocked = await _by_keyring(folder, need) or await _by_passphrase(folder, need)
        async with aclosing(unlocked.vault):
            yield unlocked


async def enable_keyring(unlocked: Unlocked, ceiling: Level) -> None:
    """The keyring gets a random key of its own. It never holds the passphrase."""
    key, vault = secrets.token_hex(_DEVICE_KEY_BYTES), unlocked.vault
    with _keyring() as keyring:
        keyring.set_password(_KEYRING_SERVICE, str(home()), key)
    await vault.trust_device(key, unlocked.passphrase, ceiling)


async def disable_keyring(vault: Vault) -> None:
    await vault.distrust_device()
    # The key opens nothing now, so a keyring that keeps it does no harm.
    with suppress(ServiceError), _keyring() as keyring:
        keyring.delete_password(_KEYRING_SERVICE, str(home()))


async def _by_passphrase(folder: Folder, need: Need) -> Unlocked:
    passphrase = secret(PASSPHRASE, "Passphrase", may_prompt=need.may_prompt)
    vault = await Vault.unlock(folder.storage, folder.host, passphrase)
    return Unlocked(vault, Level.ENCRYPTED, passphrase)


async def _by_keyring(folder: Folder, need: Need) -> Unlocked | None:
    if need.passphrase or given(PASSPHRASE):
        return None
    vault = await Vault.resume(folder.storage, folder.host, _keyring_key)
    if vault is None:
        return None
    ceiling = vault.device_settings.device_key_ceiling or Level.ANONYMOUS
    if privacy.is_within(need.level, ceiling):
        return Unlocked(vault, ceiling)
    await vault.aclose()
    shortfall = f"The keyring unlocks up to {ceiling.label}, and this needs {need.level.label}."
    if not (need.may_prompt and terminal.is_attended()):
        raise PrivacyError(f"{shortfall} Run it in a terminal, or choose a lower --level.")
    terminal.tell(shortfall)
    return None


def _keyring_key() -> str | None:
    with suppress(ServiceError), _keyring() as keyring:
        key: str | None = keyring.get_password(_KEYRING_SERVICE, str(home()))
        return key
    return None


@contextmanager
def _keyring() -> Iterator[ModuleType]:
    # Finding a backend takes longer than opening a small vault.
    import keyring
    from keyring.errors import KeyringError

    try:
        yield keyring
    except KeyringError as error:
        raise ServiceError(
            f"The system keyring is missing or locked. Unlock it, or set {PASSPHRASE}."
        ) from error
