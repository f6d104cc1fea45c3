"""Collects the records that an export selects, in their portable form."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import TypeVar

from msgspec import structs

from keepsake.core import Core
from keepsake.exchange.items import (
    Portable,
    PortableConvention,
    PortableConversation,
    PortableDocument,
    PortableMemory,
    PortablePassage,
    PortableTurn,
)
from keepsake.exchange.notes import markdown_parts
from keepsake.exchange.portable import Header, ndjson_lines
from keepsake.exchange.translation import portable_convention, portable_memory
from keepsake.model import privacy
from keepsake.model.levels import Level
from keepsake.model.lineage import Audience, Lineage
from keepsake.model.records import (
    Chat,
    Content,
    Convention,
    Document,
    Memory,
    Message,
    Project,
    State,
)
from keepsake.model.scopes import Place, Scope
from keepsake.pacing import Pace
from keepsake.storage import removal
from keepsake.storage.lineage import StoredRecords, load_sources

PortableT = TypeVar("PortableT", bound=Portable)
PlacedT = TypeVar("PlacedT", Memory, Convention, Document, Chat)

_EXPORTED_STATES = (State.LIVE, State.ARCHIVED, State.AWAITING_APPROVAL)


@dataclass(frozen=True)
class Selection:
    """Everything within a place: a project, a profile with its projects, or an organization."""

    place: Place
    inherited: bool = True
    """Whether to add what it sees from further out: personal and global records."""
    highest_level: Level = Level.ENCRYPTED
    documents: bool = True
    conversations: bool = True


@dataclass(frozen=True)
class Export:
    items: Sequence[Portable]
    live_memories: Sequence[Memory]
    made_at: datetime
    scope: Scope | None = None
    projects: Mapping[str, str] = field(default_factory=dict)
    """The name of each project, by its id."""

    @property
    def levels(self) -> list[Level]:
        return _levels_in(self.items)

    def count(self, kind: type[Portable]) -> int:
        """A collection counts once."""
        documents = self._of(PortableDocument) if kind is PortableDocument else []
        files = [(each.project, each.collection) for each in documents if each.collection]
        return len(self._of(kind)) - len(files) + len(set(files))

    def ndjson(self) -> Iterator[str]:
        """Lines, each with its line end."""
        header = Header(levels=tuple(self.levels), exported_at=self.made_at, scope=self.scope)
        return ndjson_lines(header, self.items)

    def markdown(self) -> Iterator[str]:
        """Parts to be joined. It leaves out history, the archive and what awaits approval."""
        others: list[Portable] = [
            *(each for each in self._of(PortableConvention) if each.state is State.LIVE),
            *self._of(PortableDocument),
            *self._of(PortableConversation),
        ]
        levels = _levels_in([*self.live_memories, *others])
        return markdown_parts(self.live_memories, others, levels, self.made_at, self.projects)

    def _of(self, kind: type[PortableT]) -> list[PortableT]:
        return [item for item in self.items if isinstance(item, kind)]


class Exporter:
    def __init__(self, core: Core, selection: Selection) -> None:
        self._core = core
        self._store = core.store
        self._selection = selection
        self._levels = privacy.levels_up_to(selection.highest_level)

    async def gather(self) -> Export:
        selection = self._selection
        documents = self._selected(Document) if selection.documents else []
        chats = self._selected(Chat) if selection.conversations else []
        await self._store.load([*(each.id for each in documents), *(each.id for each in chats)])
        items: list[Portable] = []
        turn_names: dict[str, str] = {}
        pace = Pace()
        # Conversations come first, so that a reader has met the turns that later lines quote.
        for chat in chats:
            if conversation := await self._conversation(chat):
                items.append(conversation)
                exported = {turn.id for turn in conversation.turns}
                names = ((turn.id, _name_of(turn)) for turn in self._store.owned(Message, chat.id))
                turn_names.update(pair for pair in names if pair[1] in exported)
            await pace.step()
        memories = [each for each in self._selected(Memory) if each.state in _EXPORTED_STATES]
        items += [self._memory(each, turn_names) for each in memories]
        items += [
            portable_convention(each, self._project(each.place), turn_names)
            for each in self._selected(Convention)
        ]
        # A document's text is absent once it is deleted, and while it is damaged.
        items += [
            self._document(document, content)
            for document in documents
            for content in self._store.owned(Content, document.id)
            if content.passages
        ]
        now = self._core.now()
        live = [
            each for each in memories if privacy.is_recallable(each) and not each.has_expired(now)
        ]
        projects = {each.id: each.name for each in self._store.all(Project)}
        return Export(items, live, now, selection.place.scope, projects)

    def _selected(self, kind: type[PlacedT]) -> list[PlacedT]:
        place, inherited = self._selection.place, self._selection.inherited
        return [
            each
            for each in self._store.all(kind)
            if each.level in self._levels
            and (place.contains(each.place) or (inherited and place.sees(each.place)))
        ]

    def _project(self, place: Place) -> str:
        project = self._store.get(Project, place.project)
        return project.name if project else ""

    def _memory(self, memory: Memory, turn_names: Mapping[str, str]) -> PortableMemory:
        project = self._project(memory.place)
        history = tuple(
            portable_memory(earlier, project, turn_names)
            for earlier in removal.with_history(self._store, [memory])[1:]
            if earlier.level in self._levels
        )
        return structs.replace(portable_memory(memory, project, turn_names), history=history)

    def _document(self, document: Document, content: Content) -> PortableDocument:
        """Each file of a collection is a line of its own, since a line's size is bounded."""
        file = content.file
        return PortableDocument(
            name=file.path if file else document.name,
            collection=document.name if file else "",
            digest=file.digest if file else "",
            level=document.level,
            scope=document.place.scope,
            project=self._project(document.place),
            added_at=document.added_at,
            size=file.size if file else document.size,
            paused=document.paused,
            workbench=document.workbench,
            note=content.note,
            left_out=document.left_out,
            passages=tuple(
                PortablePassage(text=each.text, location=each.location) for each in content.passages
            ),
        )

    async def _conversation(self, chat: Chat) -> PortableConversation | None:
        """Only what recall could find, each turn at the lowest level that may have it.

        An export holds no lineage, so a level is all that guards a turn once it is imported.
        """
        turns = self._store.turns(chat.id)
        await load_sources(self._store, turns)
        records = StoredRecords(self._store, turns)
        lineages = {
            level: Lineage(records, Audience(privacy.levels_up_to(level)))
            for level in privacy.in_order(self._levels)
        }
        portable = []
        for turn in (each for each in turns if each.searchable and each.text):
            if level := next((each for each in lineages if lineages[each].allows(turn)), None):
                portable.append(_turn(turn, level))
        if not portable:
            return None
        level = privacy.derived_level(turn.level or chat.level for turn in portable)
        title = chat.title if lineages[level].allows_title(chat.id, chat.title) else ""
        return PortableConversation(
            id=chat.id,
            scope=chat.place.scope,
            project=self._project(chat.place),
            title=title,
            level=level,
            turns=tuple(portable),
        )


def _levels_in(items: Sequence[Portable | Memory]) -> list[Level]:
    conversations = (each for each in items if isinstance(each, PortableConversation))
    of_turns = {turn.level for each in conversations for turn in each.turns if turn.level}
    return privacy.in_order({each.level for each in items} | of_turns)


def _name_of(turn: Message) -> str:
    return turn.external_id or turn.id.partition("/")[2]


def _turn(turn: Message, level: Level) -> PortableTurn:
    speaker = turn.speaker or turn.role
    return PortableTurn(id=_name_of(turn), speaker=speaker, text=turn.text, at=turn.at, level=level)
