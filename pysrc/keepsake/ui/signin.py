"""What can be done while no vault is open. The forms themselves are part of index.html."""

import asyncio
from collections.abc import Awaitable, Callable

from keepsake.errors import InvalidInputError
from keepsake.library.accounts import Accounts
from keepsake.library.device_texts import PendingKey
from keepsake.library.vault import Vault
from keepsake.model.validation import valid_name
from keepsake.ui.events import Form, Outbox
from keepsake.ui.screens.drafts import restore_drafts
from keepsake.ui.screens.lifecycle import begin, load_knowledge, reaches
from keepsake.ui.session import Session
from keepsake.ui.templating import render


class SignIn:
    def __init__(self, accounts: Accounts, page: Outbox) -> None:
        self.session: Session | None = None
        self._steps: dict[str, Callable[[Form], Awaitable[None]]] = {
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
        self._address = ""
        """Where the user last asked to go, which may change while a vault opens."""
        self._account = ""
        """The account that is being opened, or whose recovery key is shown."""
        self._awaiting_continue: Vault | None = None
        self._one_at_a_time = asyncio.Lock()
        self._cleaning: asyncio.Task[None] | None = None

    async def perform(self, action: str, form: Form) -> None:
        if action == "navigate":
            self._address = form["address"]
        elif action == "tabs.locked":
            if self._account and reaches(form, self._account):
                self._page.effect("restart")
        elif step := self._steps.get(action):
            self._address = form["address"] if action in ("start", "signin.unlock") else "chat"
            async with self._one_at_a_time:
                if self.session is None:
                    await self._take(step, form)

    async def _take(self, step: Callable[[Form], Awaitable[None]], form: Form) -> None:
        self._account = form["name"].strip() or self._account
        try:
            await step(form)
        finally:
            if self._awaiting_continue is None:
                self._account = ""

    async def _enter(self, name: str, vault: Vault) -> None:
        """Every way in passes here, so no account opens before its recovery key was shown."""
        known = await self._accounts.names()
        name = next(each for each in known if each.casefold() == valid_name(name).casefold())
        self._page.effect("belongTo", account=name, accounts=known)
        if key := await PendingKey(vault).read():
            self._account, self._awaiting_continue = name, vault
            self._page.patch("signin", render("signin/recovery_key", key=key))
            return
        session = Session(self._page, self._accounts, name, vault)
        await load_knowledge(session)
        await restore_drafts(session)
        # The page can show, and send events, before `begin` has returned.
        self.session = session
        await begin(session, self._address)

    async def _start(self, form: Form) -> None:
        """Resume an account that stays signed in: this tab's own, or else any, latest first."""
        try:
            self._cleaning = asyncio.create_task(self._accounts.remove_unfinished())
            names = await self._accounts.names()
            candidates = [name for name in names if form["own"] in ("", name)]
            for name in sorted(candidates, key=lambda name: name != form["last"]):
                self._account = name
                if vault := await self._accounts.resume(name):
                    await self._enter(name, vault)
                    return
        finally:
            if self.session is None:
                self._page.effect("signedOut", accounts=await self._accounts.names())

    async def _create(self, form: Form) -> None:
        name, passphrase = valid_name(form["name"]), form.confirmed_passphrase()
        await self._admit(form, await self._accounts.create(name, passphrase, keep_key=True))

    async def _join(self, form: Form) -> None:
        name, passphrase = valid_name(form["name"]), form.confirmed_passphrase()
        vault = await self._accounts.join(name, passphrase, form["code"], form["device"])
        await self._admit(form, vault)

    async def _restore(self, form: Form) -> None:
        name = valid_name(form["name"])
        vault = await self._accounts.restore(name, form.file().open(), form["passphrase"])
        await self._admit(form, vault)

    async def _unlock(self, form: Form) -> None:
        await self._admit(form, await self._accounts.unlock(form["name"], form["passphrase"]))

    async def _recover(self, form: Form) -> None:
        vault = await self._accounts.recover(form["name"], form["key"], form.confirmed_passphrase())
        await self._admit(form, vault)

    async def _admit(self, form: Form, vault: Vault) -> None:
        if form.flag("stay"):
            await self._accounts.stay_signed_in(form["name"], vault, form["passphrase"])
        await self._enter(form["name"], vault)

    async def _continue(self, form: Form) -> None:
        if vault := self._awaiting_continue:
            await PendingKey(vault).discard()
            await self._enter(self._account, vault)

    async def _remove(self, form: Form) -> None:
        if form["confirmation"].strip().casefold() != "delete":
            raise InvalidInputError("Type DELETE to confirm.")
        await self._accounts.remove(form["name"])
        self._page.effect("tellTabs", action="tabs.locked", account=valid_name(form["name"]))
        self._page.effect("remember", accounts=await self._accounts.names(), last="")
        self._page.effect("restart", hash="")
