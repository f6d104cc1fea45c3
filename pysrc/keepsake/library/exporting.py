"""Taking memory out in plain text: as NDJSON that can be imported again, or as Markdown."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TypeVar

from msgspec import structs

from keepsake.exchange.items import (
    Portable,
    PortableConversation,
    PortableDocument,
    PortableMemory,
    PortablePassage,
    PortableTurn,
)
from keepsake.exchange.notes import markdown_parts
from keepsake.exchange.portable import Header, ndjson_lines
from keepsake.library import removal
from keepsake.library.core import Core
from keepsake.library.history import in_order
from keepsake.library.hits import content_id
from keepsake.library.pacing import Pace
from keepsake.library.sight import echoes_hidden_text
from keepsake.library.translation import portable_convention, portable_memory
from keepsake.memory import privacy
from keepsake.memory.levels import Level
from keepsake.memory.records import (
    Chat,
    Content,
    Convention,
    Document,
    Memory,
    Message,
    Project,
    State,
)
from keepsake.memory.scopes import Place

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

    @property
    def levels(self) -> list[Level]:
        return sorted({item.level for item in self.items})

    def count(self, kind: type[Portable]) -> int:
        return sum(isinstance(item, kind) for item in self.items)

    def ndjson(self) -> Iterator[str]:
        """Lines, each with its line end."""
        return ndjson_lines(Header(levels=tuple(self.levels), exported_at=self.made_at), self.items)

    def markdown(self) -> Iterator[str]:
        """Parts to be joined. It leaves out history and the archive."""
        others = [item for item in self.items if not isinstance(item, PortableMemory)]
        levels = {each.level for each in self.live_memories} | {each.level for each in others}
        return markdown_parts(self.live_memories, others, sorted(levels), self.made_at)


class Exports:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._ledger = core.ledger

    async def gather(self, selection: Selection) -> Export:
        await self._ledger.refresh()
        documents = self._selected(Document, selection) if selection.documents else []
        chats = self._selected(Chat, selection) if selection.conversations else []
        await self._ledger.load([*(each.id for each in documents), *(each.id for each in chats)])
        memories = [
            each for each in self._selected(Memory, selection) if each.state in _EXPORTED_STATES
        ]
        items: list[Portable] = [self._memory(each, selection) for each in memories]
        for convention in self._selected(Convention, selection):
            if convention.state is State.LIVE:
                items.append(portable_convention(convention, self._project(convention.place)))
        items += [self._document(each) for each in documents if self._ledger.get(Document, each.id)]
        pace = Pace()
        for chat in chats:
            items += self._conversation(chat, selection)
            await pace.step()
        live = list(filter(privacy.is_recallable, memories))
        return Export(items, live, self._core.now())

    def _selected(self, kind: type[PlacedT], selection: Selection) -> list[PlacedT]:
        place = selection.place
        return [
            each
            for each in self._ledger.all(kind)
            if each.level <= selection.highest_level
            and (place.contains(each.place) or (selection.inherited and place.sees(each.place)))
        ]

    def _project(self, place: Place) -> str:
        project = self._ledger.get(Project, place.project)
        return project.name if project else ""

    def _memory(self, memory: Memory, selection: Selection) -> PortableMemory:
        project = self._project(memory.place)
        history = tuple(
            portable_memory(earlier, project)
            for earlier in removal.with_history(self._ledger, [memory])[1:]
            if earlier.level <= selection.highest_level
        )
        return structs.replace(portable_memory(memory, project), history=history)

    def _document(self, document: Document) -> PortableDocument:
        content = self._ledger.require(Content, content_id(document.id))
        return PortableDocument(
            name=document.name,
            level=document.level,
            added_at=document.added_at,
            size=document.size,
            paused=document.paused,
            workbench=document.workbench,
            note=content.note,
            passages=tuple(
                PortablePassage(text=each.text, location=each.location) for each in content.passages
            ),
        )

    def _conversation(self, chat: Chat, selection: Selection) -> Iterator[PortableConversation]:
        """Only what recall could find, so that a deleted memory does not leave in its turn."""
        every_turn = in_order(self._ledger.owned(Message, chat.id))
        turns = [
            turn
            for turn in every_turn
            if turn.searchable
            and turn.text
            and turn.level <= selection.highest_level
            and not echoes_hidden_text(self._ledger, turn)
        ]
        if not turns:
            return
        title_quotes_no_other = chat.external_id is not None or turns[0] is every_turn[0]
        yield PortableConversation(
            id=chat.id,
            title=chat.title if title_quotes_no_other else "",
            level=privacy.derived_level(turn.level for turn in turns),
            turns=tuple(map(_turn, turns)),
        )


def _turn(turn: Message) -> PortableTurn:
    name = turn.external_id or turn.id.partition("/")[2]
    return PortableTurn(id=name, speaker=turn.speaker or turn.role, text=turn.text, at=turn.at)
