"""Creating, opening, restoring and pairing a vault in a folder. `keepsake` exports these."""

import sys
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from os import PathLike

from keepsake.backup.backups import read_backup
from keepsake.embedding.gateway import GatewayClient
from keepsake.errors import NotFoundError
from keepsake.library.vault import Vault
from keepsake.model.validation import valid_text
from keepsake.ports import Folder
from keepsake.providers.addresses import MAX_URL_CHARACTERS
from keepsake.storage.credentials import Passphrase

if sys.platform == "emscripten":
    from keepsake.hosts.browser.folder import use_folder
else:
    from keepsake.hosts.native.folder import use_folder


@asynccontextmanager
async def create(
    folder: str | PathLike[str], *, passphrase: str, gateway: str | None = None
) -> AsyncIterator[Vault]:
    """Make a vault, with Workspace memory on. Without a gateway's URL, all embedding is local."""
    async with use_folder(folder) as opened:
        vault = await _created(opened, passphrase, gateway)
        async with aclosing(vault):
            await vault.configure(workspace_memory=True)
            yield vault


@asynccontextmanager
async def open(
    folder: str | PathLike[str], *, passphrase: str, gateway: str | None = None
) -> AsyncIterator[Vault]:
    """Unlock the vault in a folder."""
    async with use_folder(folder) as opened:
        if not opened.holds_vault:
            raise NotFoundError(f"There is no vault in {folder}. Check the path, or create one.")
        vault = await _unlocked(opened, passphrase, gateway)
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
    own = passphrase if vault_passphrase is None else vault_passphrase
    async with use_folder(folder) as opened:
        backup = await read_backup(path, opened.host.age, passphrase)
        enter = _unlocked if opened.holds_vault else _created
        async with aclosing(await enter(opened, own, gateway)) as vault:
            if opened.holds_vault:
                await vault.backups.restore(backup, bring_back=bring_back)
            else:
                await vault.backups.fill_new_vault(backup)
            # This frame lasts as long as the vault is open.
            del backup
            yield vault


@asynccontextmanager
async def join(
    folder: str | PathLike[str],
    code: str,
    *,
    passphrase: str,
    name: str = "",
    gateway: str | None = None,
) -> AsyncIterator[Vault]:
    """Make a vault from another device's pairing code, or pair the vault already in `folder`.

    The passphrase is this device's own, and `name` is what the other devices call it.
    """
    async with use_folder(folder) as opened:
        enter = _unlocked if opened.holds_vault else _created
        async with aclosing(await enter(opened, passphrase, gateway)) as vault:
            if opened.holds_vault:
                await vault.syncing.pair(code, name=name)
            else:
                await vault.syncing.fill_new_vault(code, name=name)
            yield vault


async def _created(opened: Folder, passphrase: str, gateway: str | None) -> Vault:
    return await Vault.create(opened.storage, opened.host, passphrase, _client(opened, gateway))


async def _unlocked(opened: Folder, passphrase: str, gateway: str | None) -> Vault:
    credential = Passphrase(passphrase)
    return await Vault.open(opened.storage, opened.host, credential, _client(opened, gateway))


def _client(opened: Folder, url: str | None) -> GatewayClient | None:
    if not url:
        return None
    return GatewayClient(opened.host.http, valid_text(url, "gateway's address", MAX_URL_CHARACTERS))
