"""Each module here holds one screen's view and actions. Its template has the screen's path."""

from importlib import import_module
from pkgutil import iter_modules


def register() -> None:
    for module in iter_modules(__path__):
        import_module(f"{__name__}.{module.name}")
