"""What can be done to one memory, wherever it is shown."""

from keepsake.memories.editing import MemoryEdits
from keepsake.model.receipts import Saved
from keepsake.model.records import Category, Memory
from keepsake.model.scopes import Scope
from keepsake.ui.events import Form
from keepsake.ui.registry import action
from keepsake.ui.session import Session
from keepsake.ui.wording import clipped, replaced_texts

_QUOTED_LENGTH = 200


def _memory(session: Session, form: Form) -> Memory:
    return session.vault.memories.require(form["id"])


@action("memory.open")
async def open_editor(session: Session, form: Form) -> None:
    memory = _memory(session, form)
    session.open_dialog("memory", memory=memory, history=session.vault.memories.history(memory))


@action("memory.save")
async def save(session: Session, form: Form) -> None:
    opened = session.dialog.values.get("memory") if session.dialog else None
    if not isinstance(opened, Memory):
        return

    # Only what the user touched is written, so another tab's edit is not undone.
    edits = MemoryEdits()
    if form["text"] != opened.text:
        edits["text"] = form["text"]
    if form["importance"] != str(opened.importance):
        edits["importance"] = form.number("importance")
    if form["level"] != opened.level:
        edits["level"] = form.level()
    if form["category"] != opened.category:
        edits["category"] = form.choice("category", Category)
    if (scope := form.choice("scope", Scope)) is not opened.place.scope:
        edits["place"] = session.place.widened(scope)
    if form.flag("pinned") != opened.pinned:
        edits["pinned"] = form.flag("pinned")
    await session.memory.edit([opened.id], **edits)
    session.close_dialog()


@action("memory.delete")
async def delete(session: Session, form: Form) -> None:
    memory = _memory(session, form)
    text = (
        f"“{clipped(memory.text, _QUOTED_LENGTH)}” goes for good, with its history. "
        "Any turn that it came from stays in its chat, but is no longer recalled."
    )
    if await session.confirm("Delete this memory?", text, "Delete"):
        await session.memory.delete([memory.id])


@action("memory.restore")
async def restore(session: Session, form: Form) -> None:
    await session.memory.restore([form["id"]])
    session.close_dialog()
    session.toast("Restored.")


@action("memory.approve")
async def approve(session: Session, form: Form) -> None:
    await session.memory.approve(form.all("id"))


@action("memory.reject")
async def reject(session: Session, form: Form) -> None:
    await session.memory.delete(form.all("id"))


def announce_saving(session: Session, text: str, replaced: list[Memory]) -> None:
    successors = dict.fromkeys(each.superseded_by for each in replaced)
    # No turn taught what is added by hand.
    undo = [Saved(each, turn="") for each in successors if each]
    session.toast(text + replaced_texts(replaced), undo=undo)


@action("conflict.answer")
async def answer_conflict(session: Session, form: Form) -> None:
    """The answer to "Which is true now?"."""
    true_id = form["true"] or None
    await session.vault.conflicts.answer(form["newer"], form["older"], true_id=true_id)
    session.toast("The other is now in its history." if true_id else "Both stay.")
