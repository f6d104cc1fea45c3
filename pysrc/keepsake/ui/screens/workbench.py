"""The Workbench: a project's sources, and which of them a chat draws on."""

from collections.abc import Mapping

from keepsake.ui.events import Form
from keepsake.ui.registry import action, screen
from keepsake.ui.screens.documents import document_values
from keepsake.ui.screens.open_chat import conversation_of, start_new_chat
from keepsake.ui.session import Session


@screen("workbench", "Workbench")
def view(session: Session) -> Mapping[str, object]:
    return document_values(session, workbench=True)


@action("workbench.open_note")
async def open_note(session: Session, form: Form) -> None:
    note = session.vault.documents.find(form["id"])
    text = await session.vault.documents.note_text(note.id) if note else ""
    session.open_dialog("note", note=note, text=text)


@action("workbench.save_note")
async def save_note(session: Session, form: Form) -> None:
    await session.vault.documents.save_note(
        form["title"], form["text"], place=session.place, level=form.level(), note_id=form["id"]
    )
    session.close_dialog()


@action("workbench.chat")
async def chat_about(session: Session, form: Form) -> None:
    await start_new_chat(session).save(sources=(form["id"],))
    await session.go("chat")


@action("workbench.ask_sources")
async def ask_sources(session: Session, form: Form) -> None:
    conversation = conversation_of(session)
    session.open_dialog(
        "sources",
        sources=session.vault.documents.seen_from(session.place, workbench=True),
        chat=conversation.chat,
        permissions=conversation.permissions,
    )


@action("workbench.pick_sources")
async def pick_sources(session: Session, form: Form) -> None:
    await conversation_of(session).save(sources=tuple(form.all("sources")))
    session.close_dialog()
