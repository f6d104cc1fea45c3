"""Installs what a start can do without, from our own origin, when it is first needed."""

import asyncio
import io
from collections.abc import Sequence
from importlib import invalidate_caches
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from zipfile import ZipFile

import pyodide_js
from pyodide.ffi import JsException

import keepsake
from keepsake.documents.dispatch import READERS_PACKAGE
from keepsake.errors import UnreachableError
from keepsake.hosts.browser.bridge import bridge

# It holds an empty file for each package that the build deferred and that has not come yet.
_DEFERRED = Path("/deferred")

_installing = asyncio.Lock()


class DeferredFinder:
    """Comes last in `sys.meta_path`. An import cannot await, so its download blocks the worker."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        mark = _DEFERRED / name.partition(".")[0]
        if not mark.is_file():
            return None
        try:
            bridge.installDeferred(pyodide_js.FS, mark.name)
        except JsException as error:
            raise _not_downloaded() from error
        mark.unlink()
        invalidate_caches()
        return PathFinder.find_spec(name, path, target)


async def require(name: str) -> None:
    """Make the readers, or a package of the site's lock file, importable."""
    async with _installing:
        if _is_installed(name):
            return
        try:
            await (_install_readers() if name == READERS_PACKAGE else _install(name))
        except (JsException, ImportError) as error:
            raise _not_downloaded() from error
        # Pyodide only logs some failed downloads.
        if not _is_installed(name):
            raise _not_downloaded()


async def _install_readers() -> None:
    archive = ZipFile(io.BytesIO((await bridge.downloadReaders()).to_bytes()))
    archive.extractall(Path(keepsake.__file__).parents[1])
    invalidate_caches()


async def _install(name: str) -> None:
    await pyodide_js.loadPackage("micropip")
    import micropip

    # The site's lock file names the wheel and its hash, so no package index is asked.
    await micropip.install(name)


def _is_installed(name: str) -> bool:
    return find_spec(name) is not None


def _not_downloaded() -> UnreachableError:
    return UnreachableError(
        "A part of Keepsake that this needs could not be downloaded. "
        "Check the connection, then try again."
    )
