"""The page's Python side with no browser: events go in, and the HTML that it draws is kept."""

import asyncio
import json
from contextlib import asynccontextmanager
from dataclasses import replace
from html.parser import HTMLParser
from io import BytesIO
from itertools import count

from keepsake.errors import UnreachableError
from keepsake.hosts.native.host import native_host
from keepsake.hosts.native.storage import FolderStorage
from keepsake.library.accounts import Accounts
from keepsake.ui.app import App
from tests.support.vaults import PASSPHRASE

_PATIENCE_SECONDS = 60


class File:
    def __init__(self, name, data):
        self.name, self.size, self._data = name, len(data), data

    async def read(self):
        return self._data

    def open(self):
        return BytesIO(self._data)


class _AccountFolders:
    def __init__(self, folder):
        self._folder = folder
        self._names = {}

    async def list(self):
        return self._names

    async def add(self, vault_id, name):
        self._names[vault_id] = name

    def storage(self, vault_id):
        return FolderStorage(self._folder / vault_id)


class _OwnServersOnly:
    """Nonsense typed as an address must not become a request to some real host."""

    def __init__(self, http, urls):
        self._http = http
        self._prefixes = tuple(f"{url}/" for url in urls)

    def request(self, method, url, **details):
        if not url.startswith(self._prefixes):
            raise UnreachableError("The server did not answer.")
        return self._http.request(method, url, **details)


class _Elements(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.found = []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.found.append((tag, dict(attributes)))


def elements(html):
    """Each tag, with its attributes."""
    return _Elements(html).found


class NativePage:
    """`regions` holds what is shown now, and `drawn` all the HTML that was ever sent."""

    def __init__(self, folder, servers):
        self.regions = {}
        self.drawn = set()
        self.effects = []
        self.agrees = False
        self._ids = count(1)
        self._answers = {}
        host = native_host()
        host = replace(host, http=_OwnServersOnly(host.http, [each.url for each in servers]))
        self._app = App(
            Accounts(_AccountFolders(folder), host, None), self._receive, lambda _: "blob:"
        )

    @property
    def session(self):
        return self._app._sign_in.session

    @property
    def vault(self):
        return self.session.vault

    @property
    def html(self):
        return "".join(self.regions.values())

    def _receive(self, text):
        message = json.loads(text)
        self.regions.update(message["patches"])
        self.drawn.update(message["patches"].values())
        self.effects += message["effects"]
        if answer := self._answers.pop(message["done"], None):
            answer.set_result(message["error"])
        if "dialog-confirm" in message["patches"].get("dialog", ""):
            self._send("dialog.close", (), {"confirmed": str(self.agrees).lower()})

    def _send(self, action, files, values):
        event_id = next(self._ids)
        listed = {name: each if isinstance(each, list) else [each] for name, each in values.items()}
        self._app.receive(json.dumps({"id": event_id, "action": action, "values": listed}), files)
        return event_id

    async def attempt(self, action, /, *files, **values):
        """Give the error that the page shows, if any. What asks is declined, unless `agrees`."""
        answer = asyncio.get_running_loop().create_future()
        self._answers[self._send(action, files, values)] = answer
        async with asyncio.timeout(_PATIENCE_SECONDS):
            error = await answer
            while self.session and self.session._tasks:
                await asyncio.wait(self.session._tasks)
                self.session.show_frame()
        return error

    async def act(self, action, /, *files, **values):
        assert await self.attempt(action, *files, **values) == ""

    async def visit(self, address):
        await self.act("navigate", address=address)


@asynccontextmanager
async def signed_in(folder, *servers, name="Ada"):
    """A new account, with memory switched on, whose page reaches only these servers."""
    page = NativePage(folder, servers)
    await page.act("signin.create", name=name, passphrase=PASSPHRASE, confirmation=PASSPHRASE)
    await page.act("signin.continue")
    await page.vault.configure(workspace_memory=True)
    try:
        yield page
    finally:
        await page.vault.aclose()
