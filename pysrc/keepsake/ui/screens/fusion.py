"""Setting up a chat's Fusion."""

from keepsake.ui.events import Form
from keepsake.ui.registry import action
from keepsake.ui.screens.open_chat import conversation_of, learn
from keepsake.ui.session import Session


@action("fusion.open")
async def open_form(session: Session, form: Form) -> None:
    conversation = conversation_of(session)
    session.open_dialog(
        "fusion",
        chat=conversation.chat,
        floor=conversation.chat.level if conversation.has_started else None,
        connections=session.vault.connections.all(),
    )


@action("fusion.start")
async def start(session: Session, form: Form) -> None:
    conversation, connections = conversation_of(session), session.vault.connections
    members = [connections.require(member) for member in form.all("member")]
    # An Encrypted Fusion learns nothing, so what was said before it is learned now.
    await learn(session, conversation, None)
    await conversation.fuse(members, connections.require(form["merger"]))
    session.close_dialog()


@action("fusion.end")
async def end(session: Session, form: Form) -> None:
    conversation = conversation_of(session)
    await conversation.connect(session.vault.connections.find(conversation.chat.connection))
    session.close_dialog()
