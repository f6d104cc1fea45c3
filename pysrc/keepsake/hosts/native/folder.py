"""A vault's folder on disk."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from os import PathLike

from keepsake.hosts.native.host import native_host
from keepsake.hosts.native.storage import FolderStorage
from keepsake.model.validation import valid_path
from keepsake.ports import Folder


@asynccontextmanager
async def use_folder(path: str | PathLike[str]) -> AsyncIterator[Folder]:
    with closing(FolderStorage(valid_path(path))) as storage:
        yield Folder(native_host(), storage, storage.exists())
