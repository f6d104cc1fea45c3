"""Stores an import's new items: memories go to quarantine, and conversations become history."""

from collections import defaultdict
from collections.abc import AsyncIterable, Sequence

from msgspec import structs

from keepsake.core import Core
from keepsake.documents.catalog import Documents
from keepsake.documents.collections import Collections, ReadFile
from keepsake.documents.limits import NoRoomError
from keepsake.errors import DocumentError
from keepsake.exchange.import_ids import cleared_turns, exported_turn_id
from keepsake.exchange.import_plan import Choices, ImportReport, NewItem
from keepsake.exchange.items import (
    Portable,
    PortableConvention,
    PortableConversation,
    PortableDocument,
    Problem,
)
from keepsake.exchange.products import CHAT_PRODUCTS
from keepsake.exchange.proposing import bookmark_at
from keepsake.exchange.translation import RecordBuilder
from keepsake.memories.history import History, Turn, recorded_turn_id
from keepsake.model import privacy
from keepsake.model.records import Chat, CollectedFile, Document, Message, Passage, owner_of
from keepsake.model.scopes import Place, Scope
from keepsake.storage.change import Change
from keepsake.storage.places import Places

# The page waits while a commit is indexed, so each holds about this much text.
_BATCH_CHARACTERS = 400_000
_CHARACTERS_PER_RECORD = 300


def _weight(item: Portable) -> int:
    if isinstance(item, PortableConversation):
        return sum(len(turn.text) + _CHARACTERS_PER_RECORD for turn in item.turns)
    if isinstance(item, PortableDocument):
        characters = sum(len(each.text) for each in item.passages) + _CHARACTERS_PER_RECORD
        return characters if item.collection else _BATCH_CHARACTERS
    return len(item.text) + _CHARACTERS_PER_RECORD


class Importer:
    def __init__(self, core: Core, place: Place, choices: Choices, report: ImportReport) -> None:
        self._core = core
        self._store = core.store
        self._place = place
        self._choices = choices
        self._level = choices.level
        self._report = report
        self._chats: dict[str, str] = {}
        self._refused: set[str] = set()
        self._now = core.now()

    async def store_all(self, new_items: AsyncIterable[NewItem]) -> None:
        batch: list[NewItem] = []
        weight = 0
        async for new_item in new_items:
            batch.append(new_item)
            weight += _weight(new_item.item)
            if weight >= _BATCH_CHARACTERS:
                await self._store_batch(batch)
                batch, weight = [], 0
        await self._store_batch(batch)

    async def _store_batch(self, batch: Sequence[NewItem]) -> None:
        chats = [each.id for each in batch if isinstance(each.item, PortableConversation)]
        unloaded = [chat for chat in chats if not self._store.is_loaded(chat)]
        Places(self._core.store).require(self._place.project or self._place.profile or "")
        homes = [await self._home(each) for each in batch]
        files: dict[tuple[str, Place], list[PortableDocument]] = defaultdict(list)
        async with self._store.change() as change:
            privacy.require_workspace_memory(self._core.settings)
            for home in set(homes):
                Places(self._core.store).require(home.project or home.profile or "")
            await self._store.load(chat for chat in chats if self._store.get(Chat, chat))
            for new_item, home in zip(batch, homes, strict=True):
                if isinstance(new_item.item, PortableDocument) and new_item.item.collection:
                    files[owner_of(new_item.id) or "", home].append(new_item.item)
                else:
                    await self._put(change, new_item, home)
            for (collection_id, home), items in files.items():
                await self._put_files(change, collection_id, items, home)
        # History is read back when it is searched. Until then it need not fill memory.
        self._store.unload(unloaded)

    async def _home(self, new_item: NewItem) -> Place:
        if not new_item.project:
            return new_item.place
        places = Places(self._core.store)
        names = [*(each.name for each in places.path(new_item.place)), new_item.project]
        found = places.find(names)
        return found if len(places.path(found)) == len(names) else await places.ensure(names)

    def _find_turn(self, conversation: str, turn: str) -> str | None:
        if conversation in self._chats:
            return recorded_turn_id(self._chats[conversation], turn)
        original = self._store.get(Chat, conversation)
        is_near = original and self._place.widened(Scope.PERSONAL).contains(original.place)
        return exported_turn_id(original, turn) if original and is_near else None

    async def _put(self, change: Change, new_item: NewItem, home: Place) -> None:
        item = new_item.item
        builder = RecordBuilder(home, self._level, self._now, self._find_turn)
        if isinstance(item, PortableConversation):
            self._put_conversation(change, new_item.id, item, new_item.product, home)
        elif self._store.entry(new_item.id):
            # Another tab has just imported the same file.
            return
        elif isinstance(item, PortableDocument):
            await self._put_document(change, new_item.id, item, home)
        elif isinstance(item, PortableConvention):
            change.put(builder.convention(new_item.id, item, new_item.product))
        else:
            for memory in builder.memory(new_item.id, item, new_item.product):
                change.put(memory)

    def _put_conversation(
        self, change: Change, chat_id: str, item: PortableConversation, product: str, home: Place
    ) -> None:
        if chat_id == item.id and (original := change.get(Chat, chat_id)):
            for turn, level in cleared_turns(self._store, original, item):
                change.update(turn, searchable=True, taken_back=(), level=level)
            return
        chat = change.get(Chat, chat_id) or Chat(
            id=chat_id,
            title=privacy.reusable_text(item.title) or f"Untitled, from {product}",
            level=self._level,
            place=home,
            updated_at=self._core.now(),
            external_id=f"{product}: {item.id}",
        )
        chat = structs.replace(
            chat, level=privacy.rewritten_level(self._level, [chat.level, item.level])
        )
        turns = [
            (
                Turn(turn.id, turn.speaker, turn.text, turn.at),
                privacy.rewritten_level(self._level, [turn.level or chat.level]),
            )
            for turn in item.turns
        ]
        chat = History(self._core).add_turns(change, chat, turns)
        self._chats[item.id] = chat.id
        connection = self._choices.connection if self._choices.learn else None
        if chat.bookmark and chat.bookmark.connection != connection:
            # A model that was picked for an earlier import was not picked for these turns.
            chat = change.update(chat, bookmark=structs.replace(chat.bookmark, connection=None))
        if self._choices.learn and product in CHAT_PRODUCTS:
            ids = (recorded_turn_id(chat.id, turn.id) for turn in item.turns)
            added = (change.get(Message, each) for each in ids if not self._store.entry(each))
            mark = bookmark_at([*filter(None, added)], connection)
            change.update(chat, bookmark=chat.bookmark or mark)

    async def _put_files(
        self, change: Change, collection_id: str, items: Sequence[PortableDocument], home: Place
    ) -> None:
        level = privacy.highest(each.level for each in items)
        whole = structs.replace(items[0], name=items[0].collection, level=level)
        files = (
            ReadFile(CollectedFile(each.name, each.size, each.digest), _passages(each))
            for each in items
        )
        await self._store.load([collection_id])
        try:
            Collections(self._core).put(change, self._document(collection_id, whole, home), files)
        except DocumentError as error:
            if collection_id not in self._refused:
                self._refuse(collection_id, error)

    async def _put_document(
        self, change: Change, document_id: str, item: PortableDocument, home: Place
    ) -> None:
        document = self._document(document_id, item, home)
        try:
            await Documents(self._core).put_beside(
                change, document, _passages(item), note=item.note
            )
        except DocumentError as error:
            self._refuse(document_id, error)

    def _refuse(self, document_id: str, error: DocumentError) -> None:
        self._refused.add(document_id)
        self._report.documents -= 1
        self._report.lacks_room |= isinstance(error, NoRoomError)
        self._report.note(Problem("A document", str(error)))

    def _document(self, document_id: str, item: PortableDocument, home: Place) -> Document:
        return Document(
            id=document_id,
            name=item.name,
            level=privacy.rewritten_level(self._level, [item.level]),
            place=home,
            added_at=item.added_at or self._core.now(),
            size=item.size,
            chunks=len(item.passages),
            paused=item.paused,
            workbench=item.workbench,
            is_note=bool(item.note),
            left_out=item.left_out,
        )


def _passages(item: PortableDocument) -> list[Passage]:
    return [Passage(each.text, each.location) for each in item.passages]
