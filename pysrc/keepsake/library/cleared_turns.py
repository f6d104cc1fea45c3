"""The turns of an export whose chat is still here, but out of recall."""

from keepsake.exchange.items import PortableConversation
from keepsake.library.history import recorded_turn_id
from keepsake.memory import privacy
from keepsake.memory.levels import Level
from keepsake.memory.records import Chat, Message, owned_id
from keepsake.vault.ledger import Ledger


def exported_turn_id(chat: Chat, name: str) -> str:
    """The id of the turn that an export of this very chat gave this name."""
    return owned_id(chat.id, name) if chat.external_id is None else recorded_turn_id(chat.id, name)


def cleared_turns(
    ledger: Ledger, chat: Chat, item: PortableConversation
) -> list[tuple[Message, Level]]:
    """Of a loaded chat, each with the level that it gets back. One edited since is left out."""
    pairs = ((each, ledger.get(Message, exported_turn_id(chat, each.id))) for each in item.turns)
    return [
        (turn, privacy.rewritten_level(turn.level, [exported.level or item.level]))
        for exported, turn in pairs
        if turn and not turn.searchable and turn.text.strip() == exported.text
    ]
