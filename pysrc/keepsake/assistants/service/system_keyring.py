"""The vault's key in the system keyring."""

import json
import os
import secrets
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import ModuleType

from keepsake.assistants.environment import PASSPHRASE, given
from keepsake.assistants.service.files import ServiceFiles
from keepsake.errors import ServiceError

_SERVICE = "keepsake"
_KEY_BYTES = 32
_PATIENCE_SECONDS = 20
_NAME = "name"
_BUS = "DBUS_SESSION_BUS_ADDRESS"
# What the keyring package chooses and reaches its backend by.
_VARIABLES = (_BUS, "XDG_CURRENT_DESKTOP", "XDG_CONFIG_HOME", "PYTHON_KEYRING_BACKEND")


def store_new_key(home: Path) -> str:
    """The keyring gets a random key of its own. It never holds the passphrase."""
    key = secrets.token_hex(_KEY_BYTES)
    with _keyring() as keyring:
        keyring.set_password(_SERVICE, str(home), key)
    _note(ServiceFiles(home), str(home))
    return key


def read_key(home: Path) -> str | None:
    files = ServiceFiles(home)
    noted = files.read_json(files.keyring)
    # The key is filed under the folder's path as it was first spelt, which may lead through a link.
    name = noted.get(_NAME, str(home))
    name = name if Path(name).resolve() == home.resolve() else str(home)
    _restore_variables(noted)
    with suppress(ServiceError), _keyring() as keyring:
        key: str | None = keyring.get_password(_SERVICE, name)
        if key:
            _note(files, name)
        return key
    return None


def read_key_apart(home: Path) -> str | None:
    """In a process of its own, which can be ended while a locked keyring waits for its user.

    The keyring package also chooses its backend only once, and at login it may choose too early.
    """
    with suppress(subprocess.TimeoutExpired, OSError):
        command = [sys.executable, "-P", "-m", __name__, str(home)]
        result = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_PATIENCE_SECONDS
        )
        return result.stdout.decode().strip() or None
    return None


def delete_key(home: Path) -> None:
    # The key opens nothing now, so a keyring that keeps it does no harm.
    with suppress(ServiceError), _keyring() as keyring:
        keyring.delete_password(_SERVICE, str(home))


def _note(files: ServiceFiles, key_name: str) -> None:
    variables = {name: value for name in _VARIABLES if (value := given(name))} | {_NAME: key_name}
    if variables != files.read_json(files.keyring):
        with suppress(OSError):
            files.write(files.keyring, json.dumps(variables))


def _restore_variables(noted: dict[str, str]) -> None:
    """Codex and the MCP SDK start programs without the variables that lead to the keyring."""
    if given(_BUS):
        return
    if sys.platform == "linux" and not _is_there(noted.get(_BUS, "")):
        # It was noted in an earlier login, or never. This is where systemd puts a user's bus.
        runtime = given("XDG_RUNTIME_DIR") or f"/run/user/{os.getuid()}"
        noted[_BUS] = f"unix:path={runtime}/bus"
    for name in _VARIABLES:
        if name in noted and not given(name) and (name != _BUS or _is_there(noted[name])):
            os.environ[name] = noted[name]


def _is_there(bus: str) -> bool:
    path = bus.partition("path=")[2].partition(",")[0]
    return Path(path).exists() if path else bool(bus)


@contextmanager
def _keyring() -> Iterator[ModuleType]:
    # Finding a backend takes longer than opening a small vault.
    import keyring
    from keyring.errors import KeyringError

    try:
        yield keyring
    # A backend raises RuntimeError when its daemon has gone.
    except (KeyringError, RuntimeError, OSError) as error:
        raise ServiceError(
            f"The system keyring is missing or locked. Unlock it, or set {PASSPHRASE}."
        ) from error


if __name__ == "__main__":
    print(read_key(Path(sys.argv[1])) or "")
