"""The start and the end of a session, and keeping in step with other tabs."""

from dataclasses import dataclass
from functools import partial
from urllib.parse import unquote

from keepsake.errors import LockedError
from keepsake.library.device_texts import Drafts
from keepsake.recall.searching import EVERYTHING, KNOWLEDGE
from keepsake.ui.events import Form
from keepsake.ui.registry import action
from keepsake.ui.screens.open_chat import learn_from_left_chats
from keepsake.ui.screens.sync import start_live_sync
from keepsake.ui.session import Session

_PAIRING_LINK = "join/"


@dataclass
class StorageStatus:
    persistent: bool | None = None


async def load_knowledge(session: Session) -> None:
    """Documents load first, as the first prompt needs them. History loads later."""
    await session.memory.load(KNOWLEDGE)


async def begin(session: Session, address: str) -> None:
    vault, page = session.vault, session.page
    # Another tab would sync on hearing of a draft, and so tell the relay when the user types.
    Drafts(vault).on_other_commit(lambda: page.effect("tellTabs", action="tabs.changed"))
    page.effect("signedIn", stays=stays_signed_in(session))
    await follow(session, address)
    session.spawn(vault.router.check_gateway())
    session.spawn(_catch_up(session))
    vault.router.on_arrival.append(partial(_learn_what_waited, session))
    await start_live_sync(session)


def stays_signed_in(session: Session) -> bool:
    return session.vault.has_device_key


def _learn_what_waited(session: Session) -> None:
    session.spawn(learn_from_left_chats(session))


async def _catch_up(session: Session) -> None:
    await learn_from_left_chats(session)
    await session.memory.load(EVERYTHING)


@action("session.lock")
async def lock(session: Session, form: Form) -> None:
    """Lock the browser: whoever comes to it next finds no account open, in any tab."""
    try:
        await session.vault.remove_device_key()
        await session.accounts.stop_all_staying()
    finally:
        session.page.effect("tellTabs", action="tabs.locked", everyone=True)
        await session.end()


def reaches(locking: Form, account: str) -> bool:
    """Whether another tab's locking applies to this account."""
    return locking.flag("everyone") or locking["account"].casefold() == account.casefold()


async def end_everywhere(session: Session) -> None:
    """In every tab of this account. Other accounts stay open."""
    session.page.effect("tellTabs", action="tabs.locked", account=session.account)
    await session.end()


@action("session.idle")
async def note_idleness(session: Session, form: Form) -> None:
    """The page reports every few seconds how long this account's tabs have gone untouched."""
    limit = session.vault.device_settings.idle_minutes * 60
    if limit and form.number("seconds") >= limit and not stays_signed_in(session):
        await end_everywhere(session)
    elif session.vault.router.gateway_is_down:
        session.spawn(session.vault.router.check_gateway())


@action("session.storage")
async def note_storage(session: Session, form: Form) -> None:
    session.state(StorageStatus).persistent = form.flag("persistent")


@action("session.ask_storage")
async def ask_for_storage(session: Session, form: Form) -> None:
    session.page.effect("persist")


@action("tabs.changed")
async def take_in_changes(session: Session, form: Form) -> None:
    try:
        await session.vault.refresh()
    except LockedError:
        # Another tab changed the passphrase with which this one was opened.
        await session.end()
        return
    session.vault.syncing.live.wake()


@action("tabs.locked")
async def lock_with_other_tab(session: Session, form: Form) -> None:
    if reaches(form, session.account):
        await session.end()


async def follow(session: Session, address: str) -> None:
    """A pairing link leads to the Sync screen, and its code leaves the address bar."""
    path = address.lstrip("#/")
    code = path.removeprefix(_PAIRING_LINK) if path.startswith(_PAIRING_LINK) else ""
    await session.go("settings/account/sync" if code else address, replace=True)
    if code:
        session.open_dialog("sync_pair", code=unquote(code), device=session.device_name)
