"""A vault's folder on disk."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from os import PathLike
from pathlib import Path

from keepsake.hosts.folder import Folder
from keepsake.hosts.native.host import native_host
from keepsake.hosts.native.storage import FolderStorage


@asynccontextmanager
async def use_folder(path: str | PathLike[str]) -> AsyncIterator[Folder]:
    with closing(FolderStorage(Path(path))) as storage:
        yield Folder(native_host(), storage, storage.exists())
