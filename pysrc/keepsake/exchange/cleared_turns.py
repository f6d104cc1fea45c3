"""The turns of an export whose chat is still here, but out of recall."""

from keepsake.exchange.items import PortableConversation
from keepsake.memories.history import recorded_turn_id
from keepsake.model import privacy
from keepsake.model.levels import Level
from keepsake.model.records import Chat, Message, owned_id
from keepsake.storage.record_store import RecordStore


def exported_turn_id(chat: Chat, name: str) -> str:
    """The id of the turn that an export of this very chat gave this name."""
    return owned_id(chat.id, name) if chat.external_id is None else recorded_turn_id(chat.id, name)


def cleared_turns(
    store: RecordStore, chat: Chat, item: PortableConversation
) -> list[tuple[Message, Level]]:
    """Of a loaded chat, each with the level that it gets back. One edited since is left out."""
    pairs = ((each, store.get(Message, exported_turn_id(chat, each.id))) for each in item.turns)
    return [
        (turn, privacy.rewritten_level(turn.level, [exported.level or item.level]))
        for exported, turn in pairs
        if turn and not turn.searchable and turn.text.strip() == exported.text
    ]
