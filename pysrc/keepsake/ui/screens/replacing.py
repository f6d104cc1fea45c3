"""The notice that names what an addition by hand replaced, and its Undo."""

from keepsake.model.receipts import Saved
from keepsake.model.records import Memory
from keepsake.ui.events import Form
from keepsake.ui.registry import action
from keepsake.ui.session import Session
from keepsake.ui.wording import replaced_texts


def announce_saving(session: Session, text: str, replaced: list[Memory]) -> None:
    successors = dict.fromkeys(each.superseded_by for each in replaced)
    # No turn taught what is added by hand.
    undo = [Saved(each, turn="") for each in successors if each]
    session.toast(text + replaced_texts(replaced), undo=undo)


@action("memory.undo_replacing")
async def undo_replacing(session: Session, form: Form) -> None:
    session.dismiss_toast(form["toast"])
    await session.vault.replacements.undo(form.all("memory"))
