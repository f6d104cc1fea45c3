"""What surrounds every screen: navigation, the status bar, dialogs and notices."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from markupsafe import Markup

from keepsake.model.records import State
from keepsake.model.scopes import Scope
from keepsake.ui.events import Form
from keepsake.ui.fragments import Fragments
from keepsake.ui.registry import action, region
from keepsake.ui.screens.backup import reminder_of
from keepsake.ui.screens.lifecycle import follow
from keepsake.ui.screens.offline import OfflineStatus
from keepsake.ui.screens.open_chat import OpenChat, conversation_of
from keepsake.ui.session import Session

_CHATS_AT_A_TIME = 40


@dataclass
class Sidebar:
    chats_shown: int = _CHATS_AT_A_TIME
    fragments: Fragments = field(default_factory=Fragments)


@region("sidebar")
def sidebar(session: Session) -> Mapping[str, object]:
    vault = session.vault
    chats = vault.chats.at(session.place)
    shown = session.state(Sidebar).chats_shown
    return {
        "path": vault.places.path(session.place),
        "chats": chats[:shown],
        "fragments": session.state(Sidebar).fragments.for_next_redraw(),
        "reminder": reminder_of(session),
        "has_more": len(chats) > shown,
        "open_chat": conversation_of(session).chat.id if session.screen.path == "chat" else None,
        "awaiting": len(vault.memories.around(session.place, State.AWAITING_APPROVAL)),
    }


@region("status")
def status(session: Session) -> Mapping[str, object]:
    vault = session.vault
    return {
        "conversation": conversation_of(session),
        "router": vault.router,
        "sync": vault.syncing.status,
        "unembedded": vault.backfill.waiting(),
        "unread": len(vault.imports.learning.unread(session.place.widened(Scope.PERSONAL))),
        "is_learning": session.state(OpenChat).learning > 0,
        "has_update": session.state(OfflineStatus).state == "outdated",
    }


@region("dialog")
def dialog(session: Session) -> Mapping[str, object]:
    if session.dialog is None:
        return {"body": None}
    template, values = session.dialog.template, session.dialog.values
    return {"name": template, "body": Markup(session.render(f"dialogs/{template}", **values))}


@region("toasts")
def toasts(session: Session) -> Mapping[str, object]:
    return {"toasts": session.toasts}


@action("navigate")
async def navigate(session: Session, form: Form) -> None:
    await follow(session, form["address"])


@action("sidebar.more")
async def show_more_chats(session: Session, form: Form) -> None:
    session.state(Sidebar).chats_shown += _CHATS_AT_A_TIME


@action("dialog.close")
async def close_dialog(session: Session, form: Form) -> None:
    session.close_dialog(confirmed=form.flag("confirmed"))


@action("toast.show")
async def show_toast(session: Session, form: Form) -> None:
    """For an effect that only the page knows to have succeeded."""
    session.toast(form["text"])


@action("toast.dismiss")
async def dismiss_toast(session: Session, form: Form) -> None:
    session.dismiss_toast(form["id"])
