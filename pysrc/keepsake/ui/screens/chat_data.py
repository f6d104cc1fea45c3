"""Settings > Safety & privacy > Conversations."""

from collections.abc import Mapping

from keepsake.model.records import Chat
from keepsake.ui.events import Form
from keepsake.ui.registry import action, screen
from keepsake.ui.screens.open_chat import start_new_chat
from keepsake.ui.session import Session
from keepsake.ui.wording import counted


@screen("settings/privacy/chats", "Conversations", position=9)
def view(session: Session) -> Mapping[str, object]:
    return {"chats": session.vault.count(Chat)}


@action("chats.purge")
async def purge(session: Session, form: Form) -> None:
    chats = counted(session.vault.count(Chat), "chat")
    text = (
        f"This deletes {chats} from every organization of this account, with their searchable "
        "turns and the quotes that memories keep of them. The memories stay."
    )
    if await session.confirm("Purge chat data?", text, "Purge"):
        await session.vault.chats.purge()
        start_new_chat(session)
        session.toast("Chat data purged.")
