"""What the service keeps in the vault's folder. Only the user may read any of it."""

import json
import os
import sys
from pathlib import Path

import keepsake
from keepsake.errors import NotFoundError

_OWNER_ONLY_FILE = 0o600
_OWNER_ONLY_FOLDER = 0o700
_GROUP_AND_OTHERS = 0o077


class ServiceFiles:
    def __init__(self, home: Path) -> None:
        self.home = home
        self.folder = home / "service"
        self.state = self.folder / "state.json"
        """The running service's port, secret, process id and installation."""
        self.port = self.folder / "port"
        """The port that proxy clients were given."""
        self.locked = self.folder / "locked"
        """Exists from `keepsake lock` until `keepsake unlock`."""
        self.keyring = self.folder / "keyring.json"
        """The variables through which the keyring was last reached."""
        self.running = self.folder / "running"
        """The running service holds a lock on it."""
        self.log = self.folder / "log"

    def read(self, path: Path) -> str | None:
        """None if it is missing, or if another user could have written or read it."""
        try:
            with path.open(encoding="utf-8") as file:
                return file.read() if _is_private(os.fstat(file.fileno())) else None
        except (OSError, ValueError):
            return None

    def read_json(self, path: Path) -> dict[str, str]:
        try:
            return dict(json.loads(self.read(path) or "{}"))
        except (ValueError, TypeError):
            return {}

    def write(self, path: Path, text: str) -> None:
        self.make_folder()
        draft = path.with_name(f"{path.name}.{os.getpid()}.new")
        with open(draft, "w", encoding="utf-8", opener=open_privately) as file:
            file.write(text)
        draft.replace(path)

    def make_folder(self) -> None:
        self.folder.mkdir(_OWNER_ONLY_FOLDER, exist_ok=True)

    def save_token(self, assistant: str, token: str) -> None:
        self.write(self._token_file(assistant), token)

    def token(self, assistant: str) -> str:
        if token := self.read(self._token_file(assistant)):
            return token
        raise NotFoundError(f"{assistant} is not connected. Run `keepsake connect {assistant}`.")

    def remove_token(self, assistant: str) -> None:
        self._token_file(assistant).unlink(missing_ok=True)

    def _token_file(self, assistant: str) -> Path:
        safe = (each if each.isalnum() or each == "-" else f"_{ord(each):x}_" for each in assistant)
        return self.folder / f"{''.join(safe)}.token"


def installation() -> str:
    """Differs between installations of Keepsake, and after an upgrade. Empty during one."""
    try:
        status = Path(keepsake.__file__).stat()
    except OSError:
        return ""
    return f"{keepsake.__file__} {status.st_ino} {status.st_mtime_ns}"


def open_privately(path: str, flags: int) -> int:
    return os.open(path, flags, _OWNER_ONLY_FILE)


def _is_private(status: os.stat_result) -> bool:
    # On Windows, a file takes its permissions from the user's profile folder.
    return sys.platform == "win32" or (
        status.st_uid == os.geteuid() and not status.st_mode & _GROUP_AND_OTHERS
    )
