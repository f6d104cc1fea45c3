"""Installs the PDF reader or the QR writer from the page's own origin, when first needed."""

import asyncio
from importlib.util import find_spec

import pyodide_js
from pyodide.ffi import JsException

from keepsake.errors import UnreachableError

_installing = asyncio.Lock()


async def require(name: str) -> None:
    """Make a package of the site's lock file importable."""
    async with _installing:
        if _is_installed(name):
            return
        try:
            await _install(name)
        except (JsException, ImportError) as error:
            raise _not_downloaded() from error
        # Pyodide only logs some failed downloads.
        if not _is_installed(name):
            raise _not_downloaded()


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
