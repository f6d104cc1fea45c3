"""Each module here holds one screen's view and actions. Its template has the screen's path."""

from importlib import import_module

# In the order of the settings menu.
_MODULES = (
    "frame",
    "lifecycle",
    "places",
    "chat",
    "receipts",
    "panel",
    "memory",
    "memory_editing",
    "documents",
    "memory_settings",
    "connections",
    "chat_data",
    "account",
)


def register() -> None:
    for module in _MODULES:
        import_module(f"{__name__}.{module}")
