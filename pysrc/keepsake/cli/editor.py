"""Editing a text in the user's editor, without leaving a copy of it behind."""

import os
import shlex
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from keepsake.assistants.environment import without_secrets
from keepsake.cli import terminal
from keepsake.cli.failures import DeclinedError
from keepsake.documents.decoding import decode_text
from keepsake.errors import InvalidInputError

_DEFAULT_EDITOR = "notepad" if os.name == "nt" else "vi"
_ENDINGS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]

# An editor's own configuration can send swap, backup, undo and history files anywhere.
_VIM = ("-n", "-i", "NONE", "-c", "set nobackup nowritebackup noundofile nomodeline")
_EMACS = "(setq make-backup-files nil auto-save-default nil undo-tree-auto-save-history nil)"
_FORGETFUL_OPTIONS = {
    "vim": _VIM,
    "nvim": _VIM,
    "gvim": _VIM,
    "nano": ("--ignorercfiles",),
    "emacs": ("--eval", _EMACS),
}


def edit(name: str, text: str) -> str:
    with terminal.interrupted_by(*_ENDINGS), _private_folder() as folder:
        path = folder / name
        path.write_text(text, encoding="utf-8")
        environment = without_secrets() | {"TMPDIR": str(folder)}
        if subprocess.run([*_editor(), path], env=environment).returncode != 0:
            raise DeclinedError("The editor ended with an error, so nothing was changed.")
        data = path.read_bytes()
        return decode_text(data) if data else ""


def _editor() -> list[str]:
    chosen = os.environ.get("VISUAL") or os.environ.get("EDITOR") or _DEFAULT_EDITOR
    try:
        program, *options = shlex.split(chosen, posix=os.name == "posix")
    except ValueError:
        program, options = chosen, []
    found = shutil.which(program.strip('"'))
    if found is None:
        raise InvalidInputError(f"The editor `{program}` was not found. Set EDITOR to another.")
    # `vi` and `editor` are links, to names such as vim.tiny.
    family = Path(found).resolve().stem.partition("-")[0]
    return [found, *options, *_FORGETFUL_OPTIONS.get(family, ())]


@contextmanager
def _private_folder() -> Iterator[Path]:
    """In memory where the system offers that. On a disk, it can only be overwritten."""
    in_memory = (os.environ.get("XDG_RUNTIME_DIR", ""), "/dev/shm")
    parent = next((each for each in in_memory if os.access(each, os.W_OK)), None)
    with tempfile.TemporaryDirectory(prefix="keepsake-", dir=parent) as folder:
        try:
            yield Path(folder)
        finally:
            for path in Path(folder).rglob("*"):
                _overwrite(path)


def _overwrite(path: Path) -> None:
    if path.is_file() and not path.is_symlink() and os.access(path, os.W_OK):
        with path.open("r+b") as file:
            file.write(bytes(path.stat().st_size))
            file.flush()
            os.fsync(file.fileno())
