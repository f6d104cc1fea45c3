"""A client's settings file: the change that connecting makes to it, and undoing that."""

import difflib
import hashlib
import os
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from keepsake.assistants.clients.catalogue import ClientApp
from keepsake.assistants.clients.entries import Entries
from keepsake.errors import InvalidInputError
from keepsake.model import privacy

_UNDO_FOLDER = "clients"


class Undo(msgspec.Struct):
    """Kept in the vault's folder, so that disconnecting leaves things as they were found."""

    path: str
    created: list[str] = []
    """The file if it was missing, and then its missing folders, innermost first."""
    displaced: dict[str, str] = {}


class SettingsFile:
    def __init__(self, app: ClientApp, home: Path, path: Path) -> None:
        self.path = path
        self._app = app
        self._home = home
        digest = hashlib.sha256(os.fsencode(path)).hexdigest()[:8]
        self._undo_path = home / _UNDO_FOLDER / f"{app.name}.{digest}.json"
        self._undo = _read_undo(self._undo_path) or Undo(str(path))
        # A link into someone's dotfiles must stay a link.
        self._target = Path(os.path.realpath(self.path))

    def entries(self) -> Entries:
        with self._explained():
            return Entries(self._app, self._read(), self._undo.displaced)

    def obstacle(self) -> str | None:
        step = self.entries().obstacle
        return step and f"{self._app.title} runs no hooks until you {step} in {self.path}."

    def pending_change(self) -> list[str]:
        """What `connect` would change, as a diff. Raises if it could not."""
        with self._explained():
            before = self._read()
            after = Entries(self._app, before, {}).added(self._home)
            if after != before:
                self._require_writable()
        # The lines around the change may hold the user's keys.
        old, new = (privacy.reusable_text(text).splitlines() for text in (before, after))
        name = str(self.path)
        lines = list(difflib.unified_diff(old, new, name, name, n=1, lineterm=""))
        return lines or [name] * (after != before)

    def connect(self) -> None:
        with self._explained():
            before = self._read()
            entries = Entries(self._app, before, self._undo.displaced)
            if not entries.are_present:
                on_the_way = (self._target, *self._target.parents)
                self._undo.created = [str(each) for each in on_the_way if not each.exists()]
            after = entries.added(self._home)
            self._undo.displaced = entries.displaced
            _write(self._undo_path, msgspec.json.encode(self._undo))
            if after != before:
                _write(self._target, after.encode())

    def disconnect(self) -> bool:
        """Whether there was anything of ours in the file."""
        with self._explained():
            before = self._read()
            after = Entries(self._app, before, self._undo.displaced).removed()
            if after != before and not after and str(self._target) in self._undo.created:
                self._target.unlink()
                with suppress(OSError):
                    for folder in self._undo.created[1:]:
                        Path(folder).rmdir()
            elif after != before:
                self._require_writable()
                _write(self._target, after.encode())
        self._undo_path.unlink(missing_ok=True)
        return after != before

    def _read(self) -> str:
        try:
            return self._target.read_bytes().decode()
        except FileNotFoundError:
            return ""

    def _require_writable(self) -> None:
        """Replacing a file would get around its being read-only."""
        folder = next(each for each in self._target.parents if each.exists())
        for each in filter(Path.exists, (self._target, folder)):
            if not (os.access(each, os.W_OK) and each.stat().st_mode & stat.S_IWUSR):
                raise InvalidInputError(f"{each} is read-only")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except UnicodeDecodeError:
            cause = "it is not UTF-8 text"
        except OSError as error:
            cause = (error.strerror or str(error)).lower()
        except InvalidInputError as error:
            cause = str(error)
        else:
            return
        raise InvalidInputError(
            f"{self.path} was left as it is: {cause}. Mend that, and run this again."
        )


def connected_files(app: ClientApp, home: Path) -> list[SettingsFile]:
    """The connected settings files. A variable such as CLAUDE_CONFIG_DIR can give several."""
    undos = map(_read_undo, sorted((home / _UNDO_FOLDER).glob(f"{app.name}.*.json")))
    return [SettingsFile(app, home, Path(undo.path)) for undo in undos if undo]


def _read_undo(path: Path) -> Undo | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=Undo)
    except (OSError, msgspec.DecodeError):
        return None


def _write(path: Path, data: bytes) -> None:
    """Replace the file atomically, as clients watch it. It keeps its mode and its owner."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        new = Path(folder) / path.name
        new.touch(0o600)
        new.write_bytes(data)
        if path.exists():
            old = path.stat()
            new.chmod(stat.S_IMODE(old.st_mode))
            if hasattr(os, "chown"):
                with suppress(PermissionError):
                    os.chown(new, old.st_uid, old.st_gid)
        new.replace(path)
