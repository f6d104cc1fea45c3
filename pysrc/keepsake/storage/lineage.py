"""Gives the rule in `model.lineage` its records from the store."""

from collections.abc import Iterable, Sequence

from keepsake.model.lineage import Taught
from keepsake.model.records import (
    Chat,
    Content,
    Convention,
    Document,
    Memory,
    Message,
    Record,
    content_and_position,
    owner_of,
)
from keepsake.storage.groupings import by_turn
from keepsake.storage.record_store import RecordStore


class StoredRecords:
    """The loaded records as the lineage rule reads them. Make a new one after any change."""

    def __init__(self, store: RecordStore, open_chat: Sequence[Message] = ()) -> None:
        """`open_chat` stands for that chat's stored turns, since an Incognito chat has none."""
        self._store = store
        self._turns = {open_chat[0].chat: open_chat} if open_chat else {}
        self._memories = store.grouped(by_turn, Memory)
        self._conventions = store.grouped(by_turn, Convention)
        self._unguarded = {turn for each in store.damaged for turn in each.recency.guarded}

    def source(self, text_id: str) -> Record | None:
        entry = self._store.entry(owner_of(text_id) or text_id)
        record = entry.record if entry else None
        if isinstance(record, Document) and record.files is not None and owner_of(text_id):
            # A collection's file can be replaced or removed by itself.
            return record if self._store.get(Content, content_and_position(text_id)[0]) else None
        return self._store.get(Message, text_id) if isinstance(record, Chat) else record

    def turns(self, chat: str) -> Sequence[Message]:
        if chat not in self._turns:
            self._turns[chat] = self._store.turns(chat)
        return self._turns[chat]

    def taught_by(self, turn: str) -> Sequence[Taught]:
        if turn not in self._memories and turn not in self._conventions:
            return ()
        return [*self._memories[turn], *self._conventions[turn]]

    def lost_its_guard(self, turn: str) -> bool:
        return turn in self._unguarded


async def load_sources(
    store: RecordStore, turns: Iterable[Message], *, documents: bool = False
) -> None:
    """Load the chats that these turns drew on. The rule takes one that is not loaded as gone."""
    drawn_on: set[str] = set()
    for turn in turns:
        if turn.receipt:
            drawn_on.update(use.id for use in turn.receipt.used)
        if turn.trace:
            drawn_on.update(echo.id for echo in turn.trace.echoes)
    owners = filter(None, map(owner_of, drawn_on))
    await store.load(each for each in owners if documents or not _is_single_file(store, each))


def _is_single_file(store: RecordStore, owner: str) -> bool:
    document = store.get(Document, owner)
    return document is not None and document.files is None
