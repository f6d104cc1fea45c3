"""Offline use, and switching to an update. web/shell/offline.js reports what the browser holds."""

from dataclasses import dataclass

from keepsake.ui.events import Form
from keepsake.ui.registry import action
from keepsake.ui.session import Session


@dataclass
class OfflineStatus:
    state: str = "installing"
    """Or "unavailable", "ready", or "outdated" when an update is waiting."""


@action("offline.state")
async def note_state(session: Session, form: Form) -> None:
    session.state(OfflineStatus).state = form["state"]


@action("offline.update")
async def update(session: Session, form: Form) -> None:
    text = "Updating reloads the page, which stops the reply or the import that is under way."
    if not session.is_working or await session.confirm("Update now?", text, "Stop and update"):
        session.page.effect("update", discardDrafts=False)


@action("offline.unsent")
async def confirm_discarding(session: Session, form: Form) -> None:
    text = "Updating reloads the page, and you have typed something that is not sent or saved."
    if await session.confirm("Discard your unsent text?", text, "Discard and update"):
        session.page.effect("update", discardDrafts=True)


@action("offline.other_tabs")
async def explain_other_tabs(session: Session, form: Form) -> None:
    session.toast("Keepsake is open in another tab. Close that one, then update.")


@action("offline.updated")
async def restart(session: Session, form: Form) -> None:
    await session.end()
