"""Learning from a chat's recent turns, apart from the reply so that it never delays one."""

from collections.abc import Sequence

from keepsake.chat.conversation import Conversation, amend_receipt
from keepsake.chat.requests import learning_request, user_turns
from keepsake.errors import ServiceError
from keepsake.library.learning import save_statements
from keepsake.memory.conventions.corrections import only_corrects_style
from keepsake.memory.learning.model import MAX_REPLY_TOKENS, UserTurn, combined, read_extraction
from keepsake.memory.learning.statement import Statement
from keepsake.memory.receipts import Purpose, Saved, Transfer
from keepsake.memory.records import Connection, Message, Outcome, Role
from keepsake.providers.client import complete

REPLIES_PER_EXTRACTION = 3

_UNREADABLE = "The model gave no usable answer when asked what to learn, so the rules were used."


def is_due(conversation: Conversation) -> bool:
    replies = [turn for turn in conversation.turns if turn.role is Role.ASSISTANT]
    completed = [reply for reply in replies if reply.outcome is Outcome.COMPLETED]
    just_completed = bool(completed) and completed[-1] is replies[-1]
    return just_completed and len(completed) % REPLIES_PER_EXTRACTION == 0


async def extract(conversation: Conversation, connection: Connection | None) -> tuple[Saved, ...]:
    """Learn through the chat's own model, or with None by the rules alone."""
    if conversation.chat.unlearned_from is None:
        return ()
    last = conversation.turns[-1]
    turns = _unlearned(conversation)
    proposed = await _ask_model(conversation, connection, turns, last) if connection else []
    learned = combined(proposed or [], user_turns(turns))
    core = conversation.vault.core
    async with core.ledger.change() as change:
        # Another tab may have learned these turns meanwhile, or the user may have deleted them.
        waiting = {turn.id: turn for turn in _unlearned(conversation)}
        fresh = [(turn.id, statement) for turn, statement in learned if turn.id in waiting]
        admitted = save_statements(core, change, conversation.reader(), fresh) if fresh else []
        saved = tuple(
            Saved(each.memory.id, turn) for each, (turn, _) in zip(admitted, fresh, strict=True)
        )
        if saved:
            amend_receipt(change, last.id, saved=saved)
        if proposed is None:
            amend_receipt(change, last.id, learning_note=_UNREADABLE)
        later = [turn.position for turn in waiting.values() if turn.position > last.position]
        change.update(conversation.chat, unlearned_from=min(later, default=None))
    return saved


def _unlearned(conversation: Conversation) -> list[Message]:
    start = conversation.chat.unlearned_from
    if start is None or not conversation.permissions.extracts:
        return []
    return [
        turn
        for turn in conversation.turns
        if turn.position >= start
        and turn.role is Role.USER
        and turn.searchable
        and not only_corrects_style(turn.text)
    ]


async def _ask_model(
    conversation: Conversation, connection: Connection, turns: Sequence[Message], last: Message
) -> list[tuple[UserTurn, Statement]] | None:
    if not turns:
        return []
    core = conversation.vault.core
    ids = tuple(turn.id for turn in turns)
    transfer = Transfer(Purpose.LEARNING, connection.name, connection.url, connection.model, ids)
    async with core.ledger.change() as change:
        amend_receipt(change, last.id, transfers=(transfer,))
    try:
        answer = await complete(
            core.host.http, connection, learning_request(turns), max_tokens=MAX_REPLY_TOKENS
        )
    except ServiceError:
        return None
    return read_extraction(answer, user_turns(turns))
