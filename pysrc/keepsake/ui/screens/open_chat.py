"""Which chat is open, and the work that chats have under way."""

import asyncio
from dataclasses import dataclass, field
from datetime import timedelta

from keepsake.chat import extraction
from keepsake.chat.conversation import Conversation
from keepsake.chat.replying import Replying, add_prompt
from keepsake.errors import InvalidInputError
from keepsake.model.receipts import Saved
from keepsake.model.records import Chat, Connection
from keepsake.ui.markdown import GrowingMarkdown
from keepsake.ui.session import Session
from keepsake.ui.wording import clipped

TURNS_AT_A_TIME = 40
_QUOTED_CHARACTERS = 120
_RECENT_CHATS = 10
_ABANDONED_AFTER = timedelta(days=1)


@dataclass
class OpenChat:
    conversation: Conversation | None = None
    turns_shown: int = TURNS_AT_A_TIME
    later_hidden: int = 0
    """How many of the latest turns are left out, because a link led far back."""
    arriving: GrowingMarkdown = field(default_factory=GrowingMarkdown)
    spotlight: str | None = None
    """The turn that a link led to."""
    skip_recall: bool = False
    sending: set[str] = field(default_factory=set)
    """The chats whose prompt is being stored."""
    answering: dict[str, tuple[Conversation, Replying]] = field(default_factory=dict)
    """By chat id. A reply goes on arriving while another chat is open."""
    learning: int = 0
    """How many chats are being learned from through a model, which can take a while."""


def conversation_of(session: Session) -> Conversation:
    conversation = session.state(OpenChat).conversation
    if conversation is None or conversation.was_deleted or conversation.chat.place != session.place:
        return start_new_chat(session)
    return conversation


def start_new_chat(session: Session) -> Conversation:
    connection = session.vault.connections.find(session.vault.device_settings.last_connection)
    return show(session, Conversation.new(session.vault, session.place, connection))


def show(session: Session, conversation: Conversation) -> Conversation:
    state = session.state(OpenChat)
    left, state.conversation = state.conversation, conversation
    state.turns_shown, state.spotlight, state.skip_recall = TURNS_AT_A_TIME, None, False
    state.later_hidden = 0
    is_left = left and left.chat.id not in (*state.answering, conversation.chat.id)
    if left and is_left and left.is_stored and not _may_be_open_elsewhere(session, left.chat):
        session.spawn(learn(session, left, extraction.model_of(left)))
    return conversation


def _may_be_open_elsewhere(session: Session, chat: Chat) -> bool:
    """Then that device learns from it, through its own model and with its own Undo."""
    vault = session.vault
    is_own = not vault.syncing.is_on or chat.id in vault.device_settings.recent_chats
    return not is_own and vault.now() - chat.updated_at < _ABANDONED_AFTER


async def _note_as_own(session: Session, conversation: Conversation) -> None:
    recent, chat = session.vault.device_settings.recent_chats, conversation.chat
    if conversation.is_stored and chat.unlearned_from is not None and chat.id not in recent:
        await session.vault.configure_device(recent_chats=(*recent, chat.id)[-_RECENT_CHATS:])


def _require_idle(session: Session, conversation: Conversation) -> None:
    state = session.state(OpenChat)
    if conversation.chat.id in (*state.answering, *state.sending):
        raise InvalidInputError("A reply is still arriving. Wait for it, or stop it.")


async def send_prompt(session: Session, conversation: Conversation, text: str) -> None:
    _require_idle(session, conversation)
    state = session.state(OpenChat)
    # Read now: opening another chat while the prompt is stored would reset it.
    skip_recall = state.skip_recall
    state.sending.add(conversation.chat.id)
    try:
        await add_prompt(conversation, text)
    finally:
        state.sending.remove(conversation.chat.id)
    answer(session, conversation, skip_recall=skip_recall)
    # The gateway is asked first, and works while the prompt is drawn.
    await asyncio.sleep(0)


def answer(session: Session, conversation: Conversation, *, skip_recall: bool = False) -> None:
    _require_idle(session, conversation)
    replying = Replying(conversation, skip_recall=skip_recall, on_text=session.redraw_soon)
    session.state(OpenChat).answering[conversation.chat.id] = (conversation, replying)
    session.spawn(_answer(session, conversation, replying))


async def _answer(session: Session, conversation: Conversation, replying: Replying) -> None:
    state = session.state(OpenChat)
    try:
        reply = await replying.run()
        await _note_as_own(session, conversation)
    finally:
        del state.answering[conversation.chat.id]
    session.redraw_soon(0)
    if extraction.is_due(conversation) or state.conversation is not conversation:
        await learn(session, conversation, extraction.model_of(conversation))
    await extraction.settle_command(conversation, reply)


async def learn(session: Session, conversation: Conversation, model: Connection | None) -> None:
    state = session.state(OpenChat)
    asks_model = model is not None and conversation.chat.unlearned_from is not None
    state.learning += asks_model
    session.redraw_soon()
    try:
        saved = await extraction.extract(conversation, model)
    finally:
        state.learning -= asks_model
    if saved and state.conversation is not conversation:
        _announce(session, saved)


async def learn_from_left_chats(session: Session) -> None:
    """Chats that were left by closing the tab, or that waited for an embedding model."""
    for chat in session.vault.chats.all():
        is_unread = chat.unlearned_from is not None and chat.external_id is None
        is_open = chat.id == conversation_of(session).chat.id
        if is_unread and not (is_open or _may_be_open_elsewhere(session, chat)):
            left = await Conversation.open(session.vault, chat.id)
            await learn(session, left, extraction.model_of(left))


def _announce(session: Session, saved: tuple[Saved, ...]) -> None:
    if session.vault.settings.require_approval:
        session.toast("Something from an earlier chat awaits your approval on the Memory page.")
    else:
        session.toast(f"Memory updated from an earlier chat. {_quote(session, saved)}", undo=saved)


def _quote(session: Session, saved: tuple[Saved, ...]) -> str:
    """The saved texts, for a notice. Those of a profile or project that was left are not shown."""
    memories = (session.vault.memories.find(each.memory) for each in saved)
    texts = [each.text for each in memories if each and session.place.sees(each.place)]
    return f"“{clipped(' '.join(texts), _QUOTED_CHARACTERS)}”" if texts else ""
