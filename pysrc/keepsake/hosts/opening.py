"""The ways to a vault in a folder, which `keepsake` exports."""

from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, closing
from os import PathLike
from pathlib import Path

from keepsake.embedding.gateway import GatewayClient
from keepsake.errors import NotFoundError
from keepsake.hosts.native.host import native_host
from keepsake.hosts.native.storage import FolderStorage
from keepsake.library.backups.facade import read_backup
from keepsake.library.vault import Vault
from keepsake.ports import Host
from keepsake.vault.credentials import Passphrase


@asynccontextmanager
async def create(
    folder: str | PathLike[str], *, passphrase: str, gateway: str | None = None
) -> AsyncIterator[Vault]:
    """Make a vault, with Workspace memory on. Without a gateway's URL, all embedding is local."""
    host = native_host()
    with closing(FolderStorage(Path(folder))) as storage:
        vault = await Vault.create(storage, host, passphrase, _client(host, gateway))
        async with aclosing(vault):
            await vault.configure(workspace_memory=True)
            yield vault


@asynccontextmanager
async def open(
    folder: str | PathLike[str], *, passphrase: str, gateway: str | None = None
) -> AsyncIterator[Vault]:
    """Unlock the vault in a folder."""
    host = native_host()
    with closing(FolderStorage(Path(folder))) as storage:
        if not storage.exists():
            raise NotFoundError(f"There is no vault in {folder}. Check the path, or create one.")
        vault = await Vault.open(storage, host, Passphrase(passphrase), _client(host, gateway))
        async with aclosing(vault):
            yield vault


@asynccontextmanager
async def restore(
    folder: str | PathLike[str],
    path: str | PathLike[str],
    *,
    passphrase: str,
    vault_passphrase: str | None = None,
    bring_back: bool = False,
    gateway: str | None = None,
) -> AsyncIterator[Vault]:
    """Make a vault from the backup at `path`, or merge that into the vault already in `folder`.

    The vault's passphrase is the backup's unless another is given. What the vault has deleted
    since the backup stays deleted, unless `bring_back` is set.
    """
    host = native_host()
    backup = await read_backup(path, host.age, passphrase)
    own = passphrase if vault_passphrase is None else vault_passphrase
    with closing(FolderStorage(Path(folder))) as storage:
        is_new = not storage.exists()
        if is_new:
            vault = await Vault.create(storage, host, own, _client(host, gateway))
        else:
            vault = await Vault.open(storage, host, Passphrase(own), _client(host, gateway))
        async with aclosing(vault):
            if is_new:
                await vault.backups.fill_new_vault(backup)
            else:
                await vault.backups.restore(backup, bring_back=bring_back)
            yield vault


def _client(host: Host, url: str | None) -> GatewayClient | None:
    return GatewayClient(host.http, url) if url else None
