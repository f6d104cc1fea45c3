"""The chat screen: its header, its transcript and the composer."""

from collections.abc import Mapping

from keepsake.chat.conversation import Conversation
from keepsake.chat.correcting import edit_turn
from keepsake.chat.requests import GO_ON
from keepsake.errors import NotFoundError
from keepsake.model.privacy import EmbeddedBy
from keepsake.model.records import Chip, owned_id, owner_of
from keepsake.ui.events import Form
from keepsake.ui.fragments import Fragments
from keepsake.ui.registry import action, screen
from keepsake.ui.screens.open_chat import (
    TURNS_AT_A_TIME,
    OpenChat,
    answer,
    conversation_of,
    send_prompt,
    show,
    start_new_chat,
)
from keepsake.ui.screens.receipts import turn_views
from keepsake.ui.screens.sample import sample_values
from keepsake.ui.session import Session


async def _enter(session: Session, parts: list[str]) -> None:
    """The address is chat, chat/<chat> or chat/<chat>/<turn>."""
    state = session.state(OpenChat)
    if parts and parts[0] != conversation_of(session).chat.id:
        try:
            await _open(session, parts[0])
        except NotFoundError as error:
            session.toast(str(error))
    conversation = conversation_of(session)
    ids = [turn.id for turn in conversation.turns]
    if len(parts) > 1 and (wanted := owned_id(parts[0], parts[1])) in ids:
        state.spotlight = wanted
        from_there = len(ids) - ids.index(wanted)
        state.later_hidden = max(from_there - TURNS_AT_A_TIME, 0)
        state.turns_shown = max(state.turns_shown, from_there - state.later_hidden + 2)
        session.page.effect("reveal", id=wanted)
    else:
        _show_address(session, conversation)
        session.page.effect("focus", id="message")
    _prepare_recall(session)
    await _load_cited(session, conversation)


def _prepare_recall(session: Session) -> None:
    """The on-device model takes seconds to load, which the user spends typing anyway."""
    if conversation_of(session).permissions.query_embedded_by is EmbeddedBy.DEVICE:
        session.spawn_once_drawn(session.vault.router.prepare_device)


async def _open(session: Session, chat_id: str) -> None:
    answering = session.state(OpenChat).answering.get(chat_id)
    conversation = answering[0] if answering else await Conversation.open(session.vault, chat_id)
    if conversation.chat.place != session.place:
        await session.move_to(conversation.chat.place)
    show(session, conversation)


def _show_address(session: Session, conversation: Conversation) -> None:
    address = f"#/chat/{conversation.chat.id}" if conversation.is_stored else "#/chat"
    session.page.effect("address", hash=address, replace=True, title="Chat")


async def _load_cited(session: Session, conversation: Conversation) -> None:
    receipts = [turn.receipt for turn in conversation.turns if turn.receipt]
    cited = [use.id for receipt in receipts for use in receipt.used]
    listed = [each for receipt in receipts for each in (*receipt.withheld, *receipt.to_forget)]
    await session.vault.receipts.load([*cited, *listed])


@screen("chat", "Chat", enter=_enter)
def view(session: Session) -> Mapping[str, object]:
    state, conversation = session.state(OpenChat), conversation_of(session)
    chat, turns, arriving = conversation.chat, conversation.turns, conversation.arriving
    connection = session.vault.connections.find(chat.connection)
    turns = turns[: len(turns) - state.later_hidden]
    return {
        "conversation": conversation,
        "chat": chat,
        "state": state,
        "turns": turn_views(session, turns[-state.turns_shown :]),
        "fragments": session.state(Fragments).for_next_redraw(),
        **sample_values(session),
        "has_earlier": len(turns) > state.turns_shown,
        "busy": chat.id in state.answering,
        "arriving": arriving,
        "arriving_html": state.arriving.render(arriving.text) if arriving else "",
        "connection": connection,
        "sources": session.vault.documents.picked_by(chat),
        "connections": session.vault.connections.all(),
        "levels": conversation.levels(),
        "members": list(filter(None, map(session.vault.connections.find, chat.members))),
    }


@action("chat.new")
async def new(session: Session, form: Form) -> None:
    start_new_chat(session)
    await session.go("chat")


@action("chat.send")
async def send(session: Session, form: Form) -> None:
    state, conversation = session.state(OpenChat), conversation_of(session)
    text = "\n\n".join(filter(None, (form["message"], form["pasted"])))
    await send_prompt(session, conversation, text)
    state.skip_recall, state.spotlight, state.later_hidden = False, None, 0
    if session.screen.path == "chat" and state.conversation is conversation:
        _show_address(session, conversation)
        session.page.effect("scrollToEnd")


@action("chat.retry")
async def retry(session: Session, form: Form) -> None:
    answer(session, conversation_of(session))


@action("chat.go_on")
async def go_on(session: Session, form: Form) -> None:
    await send_prompt(session, conversation_of(session), GO_ON)
    session.page.effect("scrollToEnd")


@action("chat.stop")
async def stop(session: Session, form: Form) -> None:
    _stop(session, conversation_of(session).chat.id)


def _stop(session: Session, chat_id: str) -> None:
    if answering := session.state(OpenChat).answering.get(chat_id):
        answering[1].stop()


@action("chat.earlier")
async def show_earlier(session: Session, form: Form) -> None:
    session.state(OpenChat).turns_shown += TURNS_AT_A_TIME


@action("chat.later")
async def show_later(session: Session, form: Form) -> None:
    state = session.state(OpenChat)
    revealed = min(state.later_hidden, TURNS_AT_A_TIME)
    state.later_hidden -= revealed
    state.turns_shown += revealed


@action("chat.whole_turn")
async def show_whole_turn(session: Session, form: Form) -> None:
    turn = conversation_of(session).turn(form["id"])
    session.open_dialog("text", title="Your message", text=turn.text)


@action("chat.edit_turn")
async def open_turn_editor(session: Session, form: Form) -> None:
    """The Memory panel offers the turns of other chats too."""
    if owner_of(form["id"]) != conversation_of(session).chat.id:
        await session.go(f"chat/{form['id']}")
    conversation = conversation_of(session)
    learns = conversation.permissions.extracts
    session.open_dialog("turn", turn=conversation.turn(form["id"]), learns=learns)


@action("chat.save_turn")
async def save_turn(session: Session, form: Form) -> None:
    await edit_turn(conversation_of(session), form["id"], form["text"])
    session.close_dialog()


@action("chat.connect")
async def connect(session: Session, form: Form) -> None:
    connection = session.vault.connections.find(form["connection"])
    await conversation_of(session).connect(connection)
    await session.vault.configure_device(last_connection=connection.id if connection else None)
    _prepare_recall(session)


@action("chat.level")
async def choose_level(session: Session, form: Form) -> None:
    await conversation_of(session).choose_level(form.level())
    _prepare_recall(session)


@action("chat.incognito")
async def toggle_incognito(session: Session, form: Form) -> None:
    conversation = conversation_of(session)
    incognito = not conversation.incognito
    if conversation.has_started:
        conversation = show(session, conversation.successor())
    conversation.incognito = incognito
    await session.go("chat", replace=True)


@action("chat.skip_recall")
async def toggle_skip_recall(session: Session, form: Form) -> None:
    state = session.state(OpenChat)
    state.skip_recall = not state.skip_recall


@action("chat.chip")
async def set_chip(session: Session, form: Form) -> None:
    await conversation_of(session).save(chip=form.choice("chip", Chip))


@action("chat.ask_title")
async def ask_title(session: Session, form: Form) -> None:
    session.open_dialog("chat_title", chat=session.vault.chats.require(form["id"]))


@action("chat.rename")
async def rename(session: Session, form: Form) -> None:
    await session.vault.chats.rename(form["id"], form["title"])
    session.close_dialog()


@action("chat.delete")
async def delete(session: Session, form: Form) -> None:
    chat = session.vault.chats.require(form["id"])
    text = "Its turns, and the quotes that memories keep of them, go for good. The memories stay."
    if await session.confirm(f"Delete “{chat.title}”?", text, "Delete chat"):
        _stop(session, chat.id)
        await session.vault.chats.delete(chat.id)
        await session.go(session.screen.path, replace=True)
