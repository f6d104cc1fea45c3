"""A vault's "folder" in someone else's page: a name within that origin's own storage."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from os import PathLike
from urllib.parse import quote

from keepsake.errors import StorageError
from keepsake.hosts.browser.bridge import bridge
from keepsake.hosts.browser.host import browser_host
from keepsake.hosts.browser.storage import BrowserStorage
from keepsake.model.validation import valid_path
from keepsake.ports import Folder


@asynccontextmanager
async def use_folder(path: str | PathLike[str]) -> AsyncIterator[Folder]:
    if not bridge.canStore():
        raise StorageError(
            "A vault can be kept only from a worker, on a page at HTTPS or 127.0.0.1. "
            'In PyScript, write <script type="py" worker>.'
        )
    storage = BrowserStorage(f"folder-{quote(str(valid_path(path)), safe='')}")
    async with storage.exclusive():
        holds_vault = await storage.read_key_file() is not None or bool(await storage.row_ids())
    yield Folder(browser_host(), storage, holds_vault)
