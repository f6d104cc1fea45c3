"""One private memory for every AI assistant you use."""

from importlib import import_module
from typing import TYPE_CHECKING

from keepsake.errors import KeepsakeError

if TYPE_CHECKING:
    from keepsake.documents.reading import read_document
    from keepsake.hosts.opening import create, join, open, restore
    from keepsake.library.history import Turn
    from keepsake.library.hits import Hit
    from keepsake.library.scoped import ScopedMemory
    from keepsake.library.vault import Vault
    from keepsake.memory.levels import Level
    from keepsake.memory.records import Document, Memory

__all__ = [
    "Document",
    "Hit",
    "KeepsakeError",
    "Level",
    "Memory",
    "ScopedMemory",
    "Turn",
    "Vault",
    "create",
    "join",
    "open",
    "read_document",
    "restore",
]

# Each name is imported on first use, so that `keepsake --help` does not wait for numpy.
_HOMES = {
    "Document": "memory.records",
    "Hit": "library.hits",
    "Level": "memory.levels",
    "Memory": "memory.records",
    "ScopedMemory": "library.scoped",
    "Turn": "library.history",
    "Vault": "library.vault",
    "create": "hosts.opening",
    "join": "hosts.opening",
    "open": "hosts.opening",
    "read_document": "documents.reading",
    "restore": "hosts.opening",
}


def _load(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'keepsake' has no attribute {name!r}")
    return getattr(import_module(f"keepsake.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__


# A type checker that saw this would accept any misspelt name.
if not TYPE_CHECKING:
    __getattr__ = _load
