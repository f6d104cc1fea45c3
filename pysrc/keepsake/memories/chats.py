"""Stored chats and their turns: reading, saving, editing and deleting them."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from keepsake.core import Core
from keepsake.errors import NotFoundError
from keepsake.learning.merging import wording_without
from keepsake.learning.saving import correcting_turns
from keepsake.model.records import Chat, Convention, Memory, Message, owner_of
from keepsake.model.scopes import Place
from keepsake.model.validation import valid_name
from keepsake.storage import removal
from keepsake.storage.groupings import by_turn
from keepsake.storage.lineage import load_sources
from keepsake.storage.unlearning import follow_edit


class Chats:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._store = core.store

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
        async with self._store.change() as change:
            await self.load(chat.id)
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

    def at(self, place: Place) -> list[Chat]:
        """The chats held at exactly this place, latest first."""
        return [chat for chat in self._store.view(_latest_first, Chat) if chat.place == place]

    def neighbours(self, turn_ids: Iterable[str]) -> dict[str, tuple[str | None, str | None]]:
        """For each turn in the loaded chats of these, the ids of the turns before and after."""
        found: dict[str, tuple[str | None, str | None]] = {}
        for chat in filter(None, set(map(owner_of, turn_ids))):
            ids = [turn.id for turn in self._store.turns(chat)]
            found.update(zip(ids, zip([None, *ids], [*ids[1:], None], strict=False), strict=True))
        return found

    async def rename(self, chat_id: str, title: str) -> None:
        await self._store.update(Chat, chat_id, title=valid_name(title))

    async def delete(self, chat_id: str) -> None:
        async with self._store.change() as change:
            removal.delete_chats(self._store, change, [self._store.require(Chat, chat_id)])

    async def take_back(self, turn_ids: Collection[str]) -> None:
        """Withhold turns from every model, search and learning. They stay in their chats."""
        async with self._store.change() as change:
            await removal.take_back(self._store, change, turn_ids)

    async def reword(self, before: Message, text: str, *, searchable: bool) -> None:
        """Store the user's edit of a turn. What it taught, and its chat's title, follow."""
        async with self._store.change() as change:
            turn = self._store.require(Message, before.id)
            now = self._core.now()
            change.update(turn, text=text, edited_at=now, searchable=searchable)
            await follow_edit(self._store, change, turn, wording_without)

    async def purge(self) -> None:
        """Delete every chat of the account. Memories stay."""
        async with self._store.change() as change:
            removal.delete_chats(self._store, change, self._store.all(Chat))


def _latest_first(chats: Iterable[Chat]) -> list[Chat]:
    return sorted(chats, key=lambda chat: chat.updated_at, reverse=True)
