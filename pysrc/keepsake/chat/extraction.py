"""Learning from a chat's recent turns, apart from the reply so that it never delays one."""

from collections.abc import Sequence

from keepsake.chat.conversation import Conversation, amend_receipt
from keepsake.chat.fitting import request_tokens
from keepsake.chat.requests import learning_request, user_turns
from keepsake.errors import ServiceError
from keepsake.language.commands import Remember, parse_command
from keepsake.learning.conventions.corrections import only_corrects_style
from keepsake.learning.rules.model import (
    MAX_REPLY_TOKENS,
    MAX_TURNS,
    UserTurn,
    combined,
    read_extraction,
)
from keepsake.learning.rules.rules import statements
from keepsake.learning.rules.statement import Statement
from keepsake.learning.saving import save_statements
from keepsake.model import privacy
from keepsake.model.receipts import Purpose, Saved, Transfer
from keepsake.model.records import Connection, Memory, Message, Outcome, Role
from keepsake.providers.client import complete
from keepsake.storage.groupings import by_turn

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
    size = (
        (await conversation.vault.connections.context_size(connection)).tokens if connection else 0
    )
    turns = _unlearned(conversation)
    proposed = await _ask_model(conversation, connection, size, turns, last) if connection else []
    learned = combined(proposed or [], user_turns(turns))
    core = conversation.vault.core
    async with core.store.change() as change:
        # Another tab may have learned these turns meanwhile, or the user may have deleted them.
        waiting = {turn.id: turn for turn in _unlearned(conversation)}
        unchanged = {
            turn.id for turn in turns if turn.id in waiting and waiting[turn.id].text == turn.text
        }
        fresh = [(turn.id, statement) for turn, statement in learned if turn.id in unchanged]
        admitted = save_statements(core, change, conversation.caller(), fresh) if fresh else []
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


async def learn_again(conversation: Conversation, turn: Message) -> None:
    """Learn what an edited turn says now, if its old text had been learned from already."""
    start, permissions = conversation.chat.unlearned_from, conversation.permissions
    was_read = turn.searchable and (start is None or turn.position < start)
    was_read = was_read and conversation.chat.external_id is None and permissions.extracts
    command = parse_command(turn.text)
    is_asked = isinstance(command, Remember) and permissions.writes
    if not (was_read or is_asked) or not conversation.lineage().allows(turn):
        return
    core = conversation.vault.core
    async with core.store.change() as change:
        known = {each.text for each in core.store.grouped(by_turn, Memory)[turn.id]}
        found = statements(turn.text if is_asked else privacy.reusable_text(turn.text), turn.at)
        fresh = [(turn.id, each) for each in found if each.text not in known]
        save_statements(core, change, conversation.caller(), fresh)


def _unlearned(conversation: Conversation) -> list[Message]:
    start = conversation.chat.unlearned_from
    if start is None or not conversation.permissions.extracts:
        return []
    lineage = conversation.lineage(outside=True)
    return [
        turn
        for turn in conversation.turns
        if turn.position >= start
        and turn.role is Role.USER
        and turn.searchable
        and lineage.allows(turn)
        and not only_corrects_style(turn.text)
    ]


def _latest_that_fit(turns: Sequence[Message], room: int) -> list[Message]:
    """The rules read the others."""
    kept: list[Message] = []
    for turn in reversed(turns[-MAX_TURNS:]):
        if request_tokens(learning_request([turn, *kept])) <= room:
            kept.insert(0, turn)
    return kept


async def _ask_model(
    conversation: Conversation,
    connection: Connection,
    size: int,
    turns: Sequence[Message],
    last: Message,
) -> list[tuple[UserTurn, Statement]] | None:
    core = conversation.vault.core
    max_tokens = min(MAX_REPLY_TOKENS, size // 3)
    turns = _latest_that_fit(turns, size - max_tokens)
    if not turns:
        return []
    request = learning_request(turns)
    ids = tuple(turn.id for turn in turns)
    transfer = Transfer(Purpose.LEARNING, connection.name, connection.url, connection.model, ids)
    async with core.store.change() as change:
        amend_receipt(change, last.id, transfers=(transfer,))
    try:
        answer = await complete(
            core.host.http,
            connection,
            request,
            max_tokens=max_tokens,
            room=size - request_tokens(request),
        )
    except ServiceError:
        return None
    return read_extraction(answer, user_turns(turns))
