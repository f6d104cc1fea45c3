"""The answers to "Which is true now?" on the Memory page."""

from keepsake.ui.events import Form
from keepsake.ui.registry import action
from keepsake.ui.session import Session


@action("conflict.answer")
async def answer(session: Session, form: Form) -> None:
    true_id = form["true"] or None
    await session.vault.conflicts.answer(form["newer"], form["older"], true_id=true_id)
    session.toast("The other is now in its history." if true_id else "Both stay.")
