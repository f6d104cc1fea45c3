"""Learning from a chat's recent turns, apart from the reply so that it never delays one."""

from collections.abc import Sequence
from functools import partial

from keepsake.chat.conversation import Conversation
from keepsake.chat.fitting import request_tokens
from keepsake.chat.requests import learning_request
from keepsake.errors import KeepsakeError, ServiceError
from keepsake.learning.extraction import MAX_REPLY_TOKENS
from keepsake.model.receipts import Purpose, Saved, Transfer
from keepsake.model.records import Connection, Memory, Message, Outcome, Role
from keepsake.providers.client import complete

REPLIES_PER_EXTRACTION = 3
PATIENCE_SECONDS = 60.0
"""How long a silent model is waited for. The judge then learns alone."""


def is_due(conversation: Conversation) -> bool:
    replies = [turn for turn in conversation.turns if turn.role is Role.ASSISTANT]
    completed = [reply for reply in replies if reply.outcome is Outcome.COMPLETED]
    just_completed = bool(completed) and completed[-1] is replies[-1]
    return just_completed and len(completed) % REPLIES_PER_EXTRACTION == 0


def model_of(conversation: Conversation) -> Connection | None:
    """The chat's own connection, unless it has just failed or may no longer have this chat."""
    last = conversation.turns[-1] if conversation.turns else None
    if last is None or last.role is not Role.ASSISTANT or last.outcome is Outcome.FAILED:
        return None
    try:
        return conversation.connection()
    except KeepsakeError:
        return None


async def extract(conversation: Conversation, connection: Connection | None) -> tuple[Saved, ...]:
    """Learn through the chat's own model, or with None by the judge alone."""
    if conversation.chat.unlearned_from is None or not conversation.turns:
        return ()
    last = conversation.turns[-1]
    model = partial(_ask_model, conversation, connection, last) if connection else None
    return await conversation.vault.chat_learning.learn(conversation.caller(), last, model)


async def settle_command(conversation: Conversation, reply: Message) -> None:
    """Have the judge look at what "Remember that…" saved at once, now that the reply is over."""
    if reply.receipt and reply.receipt.saved:
        await conversation.vault.settling.settle({each.memory for each in reply.receipt.saved})


def _is_unchanged(conversation: Conversation, turn: Message) -> bool:
    stored = conversation.vault.chats.find_turn(turn.id)
    return stored is not None and (stored.text, stored.taken_back) == (turn.text, turn.taken_back)


async def _ask_model(
    conversation: Conversation,
    connection: Connection,
    last: Message,
    turns: Sequence[Message],
    known: Sequence[Memory],
) -> str | None:
    vault = conversation.vault
    size = (await conversation.vault.connections.context_size(connection)).tokens
    max_tokens = min(MAX_REPLY_TOKENS, size // 3)
    lineage = conversation.lineage(outside=True)
    turns = [each for each in turns if _is_unchanged(conversation, each) and lineage.allows(each)]
    known = [each for each in known if vault.memories.find(each.id) == each]
    request = learning_request(turns, [each.text for each in known])
    while turns and request_tokens(request) > size - max_tokens:
        # The farthest memories go first, and then the oldest turns.
        turns, known = (turns, known[: len(known) // 2]) if known else (turns[1:], [])
        request = learning_request(turns, [each.text for each in known])
    if not any(each.role is Role.USER for each in turns):
        return None
    transfer = Transfer(
        Purpose.LEARNING,
        connection.name,
        connection.url,
        connection.model,
        turns=tuple(each.id for each in turns),
        memories=tuple(each.id for each in known),
    )
    await vault.chat_learning.note_transfer(last, transfer)
    room = size - request_tokens(request)
    try:
        return await complete(
            vault.host.http,
            connection,
            request,
            max_tokens=max_tokens,
            room=room,
            patience=PATIENCE_SECONDS,
        )
    except ServiceError:
        return None
