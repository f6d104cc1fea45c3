"""Routes the page's events to actions, and answers each with what changed."""

import asyncio
from collections.abc import Callable, Sequence

import msgspec

from keepsake.library.accounts import Accounts
from keepsake.pacing import start_at_once
from keepsake.ui import screens
from keepsake.ui.events import Event, Form, Outbox, PickedFile
from keepsake.ui.registry import ACTIONS, UNSEEN_ACTIONS
from keepsake.ui.session import describe_failure
from keepsake.ui.signin import SignIn


class App:
    def __init__(
        self, accounts: Accounts, post: Callable[[bytes], None], link_to: Callable[[bytes], str]
    ) -> None:
        screens.register()
        self._page = Outbox(post, link_to)
        self._sign_in = SignIn(accounts, self._page)
        self._handling: set[asyncio.Task[None]] = set()

    def receive(self, message: str, files: Sequence[PickedFile]) -> None:
        event = msgspec.json.decode(message, type=Event)
        task = start_at_once(self._handle(event, Form(event.values, files)))
        self._handling.add(task)
        task.add_done_callback(self._handling.discard)

    async def _handle(self, event: Event, form: Form) -> None:
        failure = ""
        try:
            await self._perform(event.action, form)
        except Exception as error:  # noqa: BLE001 - the page must hear back about every event
            failure = describe_failure(error)
        session = self._sign_in.session
        if session is None or (event.action in UNSEEN_ACTIONS and not failure):
            self._page.flush(done=event.id, error=failure)
            return
        if failure and not form.flag("showsErrors"):
            session.toast(failure, is_error=True, action=event.action)
        session.show_frame(done=event.id, error=failure)

    async def _perform(self, name: str, form: Form) -> None:
        if self._sign_in.session and name in ACTIONS:
            self._sign_in.session.dismiss_failure(name)
            await ACTIONS[name](self._sign_in.session, form)
        else:
            await self._sign_in.perform(name, form)
