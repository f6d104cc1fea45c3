"""Reading and writing the stored turns of a chat. `history` acts on chats as a whole."""

from collections.abc import Iterable, Sequence
from typing import Any

from keepsake.errors import NotFoundError
from keepsake.learning.saving import correcting_turns
from keepsake.model.records import Chat, Convention, Memory, Message
from keepsake.storage.groupings import by_turn
from keepsake.storage.lineage import load_sources
from keepsake.storage.record_store import RecordStore


class Chats:
    def __init__(self, store: RecordStore) -> None:
        self._store = store

    def all(self) -> Sequence[Chat]:
        return self._store.all(Chat)

    def find(self, chat_id: str) -> Chat | None:
        return self._store.get(Chat, chat_id)

    def require(self, chat_id: str) -> Chat:
        return self._store.require(Chat, chat_id)

    def was_deleted(self, chat_id: str) -> bool:
        return self._store.entry(chat_id) is not None and self.find(chat_id) is None

    async def load(self, chat_id: str) -> None:
        """A chat's turns are read from disk only on demand."""
        await self._store.load([chat_id])

    async def load_sources(self, turns: Sequence[Message]) -> None:
        """Load the chats and documents that these turns were made from."""
        await load_sources(self._store, turns)

    def turns(self, chat_id: str) -> list[Message]:
        return self._store.turns(chat_id)

    def find_turn(self, turn_id: str | None) -> Message | None:
        return self._store.get(Message, turn_id)

    def require_turn(self, turn_id: str) -> Message:
        return self._store.require(Message, turn_id)

    def has_taught(self, turn_id: str) -> bool:
        """Whether a memory or a convention was learned from this turn."""
        if turn_id in self._store.grouped(by_turn, Memory):
            return True
        return turn_id in self._store.view(correcting_turns, Convention)

    async def save(
        self, chat: Chat, turns: Iterable[Message], remove: Iterable[str], **chat_fields: Any
    ) -> None:
        """`chat` is stored if it is new. Otherwise only `chat_fields` change."""
        await self.load(chat.id)
        async with self._store.change() as change:
            if self.was_deleted(chat.id):
                raise NotFoundError("This chat was deleted. Start a new one.")
            change.update(self.find(chat.id) or chat, **chat_fields)
            for turn in turns:
                change.put(turn)
            for turn_id in remove:
                change.delete(turn_id)

    async def amend_turn(self, turn_id: str, **fields: Any) -> None:
        """Write only these fields of a turn, if it is still there."""
        async with self._store.change() as change:
            if stored := change.get(Message, turn_id):
                change.update(stored, **fields)
