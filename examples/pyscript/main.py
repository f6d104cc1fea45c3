"""A notebook that finds notes by meaning, through the same facade as a program on CPython."""

from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack

from pyscript import document, when

import keepsake
from keepsake.errors import NotFoundError

FOLDER = "notebook"


class Notebook:
    """Each action returns what the status line should say."""

    memory: keepsake.ScopedMemory

    def __init__(self) -> None:
        # The vault stays open for as long as the page does.
        self._held = AsyncExitStack()

    async def unlock(self) -> str:
        vault = await self._open_or_create(take("passphrase"))
        self.memory = vault.memory(level="encrypted")
        element("unlock").hidden = True
        element("notebook").hidden = False
        if vault.recovery_key:
            return "This is a new notebook. Keep the passphrase: nothing else opens it here."
        return f"Open. Notes so far: {len(await self.memory.all())}."

    async def remember(self) -> str:
        saved = await self.memory.remember(take("note"))
        return f"Remembered: {saved.text}"

    async def recall(self) -> str:
        hits = await self.memory.recall(element("question").value, limit=3)
        element("matches").replaceChildren(*(list_item(hit.text) for hit in hits))
        return "The best match comes first." if hits else "Nothing matches."

    async def _open_or_create(self, passphrase: str) -> keepsake.Vault:
        enter = self._held.enter_async_context
        try:
            return await enter(keepsake.open(FOLDER, passphrase=passphrase))
        except NotFoundError:
            return await enter(keepsake.create(FOLDER, passphrase=passphrase))


def element(name: str):
    return document.getElementById(name)


def take(field: str) -> str:
    text, element(field).value = element(field).value, ""
    return text


def list_item(text: str):
    item = document.createElement("li")
    item.textContent = text
    return item


def on_submit(form: str, action: Callable[[], Awaitable[str]]) -> None:
    @when("submit", f"#{form}")
    async def handle(_event) -> None:
        element("status").textContent = "Working…"
        try:
            element("status").textContent = await action()
        except keepsake.KeepsakeError as error:
            element("status").textContent = str(error)


notebook = Notebook()
on_submit("unlock", notebook.unlock)
on_submit("remember", notebook.remember)
on_submit("recall", notebook.recall)
element("unlock").hidden = False
element("status").textContent = "Enter the notebook’s passphrase, or choose one for a new notebook."
