"""The half of kills.py that runs inside the browser."""

import asyncio
import contextvars
import io

import js

from keepsake.embedding.gateway import GatewayClient
from keepsake.errors import WrongKeyError
from keepsake.hosts.browser.accounts import BrowserAccounts
from keepsake.hosts.browser.host import browser_host
from keepsake.hosts.browser.storage import BrowserStorage
from keepsake.library.accounts import Accounts
from keepsake.model.levels import Level
from keepsake.model.records import Content, Document, Memory
from keepsake.storage import removal

SITE = js.URL.new(".", js.location.href).href

host = browser_host()
opened = {}
yet_to_write = contextvars.ContextVar("yet_to_write", default=())


async def fetch(path):
    async with host.http.request("GET", SITE + path, headers={}) as response:
        return b"".join([piece async for piece in response.chunks()])


async def announce_writing():
    if waiting := yet_to_write.get():
        await fetch(waiting.pop())


class WatchedStorage(BrowserStorage):
    async def write_rows(self, rows, *, remove=()):
        await announce_writing()
        await super().write_rows(rows, remove=remove)

    async def write_key_file(self, data):
        await announce_writing()
        await super().write_key_file(data)


class WatchedAccounts(BrowserAccounts):
    def storage(self, vault_id):
        return WatchedStorage(vault_id)


accounts = Accounts(WatchedAccounts(), host, GatewayClient(host.http, SITE))


async def create(passphrase):
    opened.update(vault=await accounts.create("Ada", passphrase), passphrase=passphrase)
    await opened["vault"].configure(workspace_memory=True)


async def reopen(passphrases):
    """The one passphrase that opens the vault, and what the vault holds, read to the last shard."""
    for passphrase in passphrases:
        try:
            vault = await accounts.unlock("Ada", passphrase)
        except WrongKeyError:
            continue
        opened.update(vault=vault, passphrase=passphrase)
        store = vault.core.store
        documents = store.all(Document)
        await store.load(document.id for document in documents)
        for document in documents:
            (content,) = store.owned(Content, document.id)
            assert len(content.passages) == document.chunks
        texts = [memory.text for memory in store.all(Memory)]
        names = [*texts, *(document.name for document in documents)]
        assert len(names) == len(set(names))
        return passphrase, names
    return None, []


async def perform(kind, subject):
    await fetch("reached/begun")
    yet_to_write.set(["reached/writing"])
    await OPERATIONS[kind](opened["vault"], subject)
    await fetch("reached/acknowledged")


async def forever():
    await asyncio.Event().wait()


async def save(vault, text):
    await vault.memory().remember(text)


async def import_document(vault, name):
    lines = (f"Line {number} of {name} tells of shelf {number * 7}.\n" for number in range(300))
    place = vault.places.nearest(None)
    await vault.documents.add(name, "".join(lines).encode(), place=place, level=Level.PRIVATE)


async def delete(vault, names):
    store = vault.core.store
    async with store.change() as change:
        memories = [memory for memory in store.all(Memory) if memory.text in names]
        await removal.delete_memories(store, change, memories)
        for document in store.all(Document):
            if document.name in names:
                change.delete(document.id)


async def restore(vault, passphrase):
    backup = await vault.backups.open(io.BytesIO(await fetch("saved.age")), passphrase)
    await vault.backups.restore(backup, bring_back=True)


async def change_passphrase(vault, new):
    await vault.change_passphrase(opened["passphrase"], new)
    opened["passphrase"] = new


OPERATIONS = {
    "saving": save,
    "importing": import_document,
    "deleting": delete,
    "restoring": restore,
    "passphrase": change_passphrase,
}
