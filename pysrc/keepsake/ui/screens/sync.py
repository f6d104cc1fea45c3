"""Settings > Account > Sync."""

from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import urlsplit

from keepsake.errors import UnreachableError
from keepsake.providers.addresses import normalize_site_url
from keepsake.providers.wire import is_loopback
from keepsake.sync.pairing import PairingCode
from keepsake.sync.protocol import INVITATION_SECONDS
from keepsake.ui.events import Form
from keepsake.ui.qr import qr_code
from keepsake.ui.registry import action, screen
from keepsake.ui.session import Session

_DIALOGS = ("sync_start", "sync_pair", "sync_move")


@dataclass
class SyncPage:
    site: str = ""
    """The address of this page, where `keepsake serve` also has its relay."""
    outside: str = ""
    """That address as other devices reach it, once the user has given it."""
    relay: str = ""
    """The one that this site suggests. A static site may have none."""
    known: frozenset[str] = frozenset()
    """The devices that there were when the last code was made."""
    announced: frozenset[str] = frozenset()
    """The overwritten edits that this page has already announced."""


async def start_live_sync(session: Session) -> None:
    syncing = session.vault.syncing
    await syncing.read_status()
    syncing.on_status.append(session.redraw_soon)
    syncing.on_status.append(lambda: _notice_newcomer(session))
    syncing.on_status.append(lambda: _notice_competing_edits(session))
    syncing.live.set_listening(False)
    session.page.effect("offerToLead", account=session.account)
    session.keep_running(syncing.live.run())


def _notice_newcomer(session: Session) -> None:
    """Close the pairing code's dialog once a device has used the code."""
    dialog = session.dialog
    if dialog and dialog.template == "sync_code":
        for device in session.vault.syncing.status.devices:
            if device.id not in session.state(SyncPage).known:
                session.close_dialog()
                session.toast(f"“{device.name}” is paired.")


def _notice_competing_edits(session: Session) -> None:
    page, syncing = session.state(SyncPage), session.vault.syncing
    if not syncing.is_on:
        return
    losers = frozenset(loser.id for _, loser in syncing.competing_edits.pending(session.place))
    if losers - page.announced:
        session.toast("A memory was reworded on two devices. The Memory page has both wordings.")
        page.announced |= losers


@screen("settings/account/sync", "Sync", position=2)
def view(session: Session) -> Mapping[str, object]:
    return {"sync": session.vault.syncing.status}


@action("sync.lead")
async def lead(session: Session, form: Form) -> None:
    page = session.state(SyncPage)
    page.site, page.relay = normalize_site_url(form["site"]), form["relay"].rstrip("/")
    session.vault.syncing.live.set_listening(form.flag("leads"))


@action("sync.ask")
async def ask(session: Session, form: Form) -> None:
    if form["dialog"] in _DIALOGS:
        url = session.vault.syncing.status.url or session.state(SyncPage).relay
        session.open_dialog(form["dialog"], url=url, device=session.device_name)


@action("sync.start")
async def start(session: Session, form: Form) -> None:
    await session.vault.syncing.start(form["url"], name=form["device"], token=form["token"])
    session.close_dialog()


@action("sync.pair")
async def pair(session: Session, form: Form) -> None:
    await session.vault.syncing.pair(form["code"], name=form["device"])
    session.close_dialog()
    session.toast("Paired. This account and your other devices now hold the same memory.")


@action("sync.move")
async def move(session: Session, form: Form) -> None:
    await session.vault.syncing.move(form["url"])
    session.close_dialog()


@action("sync.invite")
async def invite(session: Session, form: Form) -> None:
    syncing, page = session.vault.syncing, session.state(SyncPage)
    page.outside = form["url"] or page.outside
    code = PairingCode.parse(await syncing.invite(page.outside))
    is_own_relay = syncing.status.url == page.site
    link = code.link(code.url if is_own_relay else page.site)
    try:
        drawing = await qr_code(session.vault.host, link)
    except UnreachableError:
        drawing = None
    page.known = frozenset(each.id for each in syncing.status.devices)
    session.open_dialog(
        "sync_code",
        code=code,
        drawing=drawing,
        minutes=INVITATION_SECONDS // 60,
        is_local=is_loopback(urlsplit(code.url).hostname or ""),
    )


@action("sync.now")
async def sync_now(session: Session, form: Form) -> None:
    report = await session.vault.syncing.run(thorough=form.flag("thorough"))
    if report.repaired:
        session.toast("The relay’s copy was wrong, and has been repaired from this device.")
    elif form.flag("thorough"):
        session.toast("The relay’s copy is whole.")


@action("sync.acknowledge")
async def acknowledge(session: Session, form: Form) -> None:
    await session.vault.syncing.competing_edits.acknowledge(form["id"])


@action("sync.remove")
async def remove(session: Session, form: Form) -> None:
    text = (
        "The keys change, so it can read nothing that is written from now on. It keeps what it "
        "already has. Your other devices carry on."
    )
    if await session.confirm(f"Remove “{form['name']}”?", text, "Remove device"):
        await session.vault.syncing.remove_device(form["id"])


@action("sync.stop")
async def stop(session: Session, form: Form) -> None:
    is_last = len(session.vault.syncing.status.devices) == 1
    rest = "The relay’s copy is deleted." if is_last else "Your other devices carry on without it."
    text = f"This device keeps everything that it has. {rest}"
    if not await session.confirm("Switch off sync?", text, "Switch off"):
        return
    if not await session.vault.syncing.stop():
        notice = "Sync is off here, but the relay could not be told. Remove this device on another."
        session.toast(notice, is_error=True)
