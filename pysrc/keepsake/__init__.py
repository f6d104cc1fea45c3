"""One private memory for every AI assistant you use."""

from importlib import import_module

from keepsake.errors import KeepsakeError

# Importing `typing` would cost every hook a third of a Python start.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from keepsake.exchange.exporter import Selection
    from keepsake.exchange.import_plan import Choices
    from keepsake.hosts.opening import create, join, open, restore
    from keepsake.hosts.reading import read_document
    from keepsake.library.scoped import ScopedMemory
    from keepsake.library.vault import Vault
    from keepsake.memories.history import Turn
    from keepsake.model.levels import Level
    from keepsake.model.records import Document, Memory
    from keepsake.recall.hits import Hit

__all__ = [
    "Choices",
    "Document",
    "Hit",
    "KeepsakeError",
    "Level",
    "Memory",
    "ScopedMemory",
    "Selection",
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
    "Choices": "exchange.import_plan",
    "Document": "model.records",
    "Hit": "recall.hits",
    "Level": "model.levels",
    "Memory": "model.records",
    "ScopedMemory": "library.scoped",
    "Selection": "exchange.exporter",
    "Turn": "memories.history",
    "Vault": "library.vault",
    "create": "hosts.opening",
    "join": "hosts.opening",
    "open": "hosts.opening",
    "read_document": "hosts.reading",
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
