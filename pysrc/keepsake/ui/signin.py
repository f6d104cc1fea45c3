"""What can be done while no vault is open. The forms themselves are part of index.html."""

import asyncio
from collections.abc import Awaitable, Callable

from keepsake.errors import InvalidInputError
from keepsake.library.accounts import Accounts
from keepsake.library.vault import Vault
from keepsake.memory.validation import valid_name
from keepsake.ui.events import Form, Outbox
from keepsake.ui.screens.lifecycle import begin, load_knowledge
from keepsake.ui.session import Session
from keepsake.ui.templating import render


class SignIn:
    def __init__(self, accounts: Accounts, page: Outbox) -> None:
        self.session: Session | None = None
        self.actions: dict[str, Callable[[Form], Awaitable[None]]] = {
            "start": self._start,
            "signin.create": self._create,
            "signin.restore": self._restore,
            "signin.join": self._join,
            "signin.continue": self._continue,
            "signin.unlock": self._unlock,
            "signin.recover": self._recover,
            "signin.remove": self._remove,
        }
        self._accounts = accounts
        self._page = page
        self._created: tuple[str, Vault] | None = None
        self._started = asyncio.Event()

    async def enter(self, name: str, vault: Vault, address: str) -> None:
        known = await self._accounts.names()
        name = next(each for each in known if each.casefold() == valid_name(name).casefold())
        session = Session(self._page, self._accounts, name, vault)
        await load_knowledge(session)
        # The page can show, and send events, before `begin` has returned.
        self.session = session
        await begin(session, address)

    async def _start(self, form: Form) -> None:
        try:
            names = await self._accounts.names()
            # The account used last is tried first.
            for name in sorted(names, key=lambda name: name != form["last"]):
                if vault := await self._accounts.resume(name):
                    await self.enter(name, vault, form["address"])
                    return
        finally:
            self._started.set()
            if self.session is None:
                self._page.effect("signedOut", accounts=await self._accounts.names())

    async def _create(self, form: Form) -> None:
        name, passphrase = valid_name(form["name"]), form.confirmed_passphrase()
        vault = await self._accounts.create(name, passphrase)
        if form.flag("stay"):
            await self._accounts.stay_signed_in(name, vault, passphrase)
        await self._show_recovery_key(name, vault)

    async def _join(self, form: Form) -> None:
        name, passphrase = valid_name(form["name"]), form.confirmed_passphrase()
        vault = await self._accounts.join(name, passphrase, form["code"], form["device"])
        if form.flag("stay"):
            await self._accounts.stay_signed_in(name, vault, passphrase)
        await self._show_recovery_key(name, vault)

    async def _restore(self, form: Form) -> None:
        name = valid_name(form["name"])
        vault = await self._accounts.restore(name, form.file().open(), form["passphrase"])
        await self._show_recovery_key(name, vault)

    async def _show_recovery_key(self, name: str, vault: Vault) -> None:
        self._created = (name, vault)
        self._page.patch("signin", render("signin/recovery_key", key=vault.recovery_key))
        self._page.effect("remember", accounts=await self._accounts.names(), last=name)
        vault.recovery_key = None

    async def _continue(self, form: Form) -> None:
        if self._created:
            (name, vault), self._created = self._created, None
            await self.enter(name, vault, "chat")

    async def _unlock(self, form: Form) -> None:
        await self._started.wait()
        if self.session:
            return
        vault = await self._accounts.unlock(form["name"], form["passphrase"])
        if form.flag("stay"):
            await self._accounts.stay_signed_in(form["name"], vault, form["passphrase"])
        await self.enter(form["name"], vault, form["address"])

    async def _recover(self, form: Form) -> None:
        vault = await self._accounts.recover(form["name"], form["key"], form.confirmed_passphrase())
        await self.enter(form["name"], vault, "chat")

    async def _remove(self, form: Form) -> None:
        if form["confirmation"].strip().casefold() != "delete":
            raise InvalidInputError("Type DELETE to confirm.")
        await self._accounts.remove(form["name"])
        self._page.effect("tellTabs", action="tabs.locked", account=valid_name(form["name"]))
        self._page.effect("remember", accounts=await self._accounts.names(), last="")
        self._page.effect("restart", hash="")
