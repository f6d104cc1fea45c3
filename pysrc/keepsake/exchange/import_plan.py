"""Decides which items of an export are new to a place, and counts them."""

import hashlib
import io
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import IO

from keepsake.core import Core
from keepsake.documents.catalog import Documents
from keepsake.documents.limits import check_count
from keepsake.exchange.import_ids import ImportSlot, ImportStatus, cleared_turns, slot_for
from keepsake.exchange.items import (
    Portable,
    PortableConversation,
    PortableDocument,
    PortableMemory,
    Problem,
)
from keepsake.exchange.limits import MAX_MEMORIES, MAX_PROJECTS
from keepsake.exchange.reading import ReadResult, read_export
from keepsake.language import comparable
from keepsake.model import privacy
from keepsake.model.levels import Level
from keepsake.model.records import Chat, Convention, Memory, Passage
from keepsake.model.scopes import Place, Scope
from keepsake.pacing import OnProgress, Pace
from keepsake.storage.places import Places

MAX_PROBLEMS_LISTED = 100


@dataclass
class ImportReport:
    """What a file adds or, in a preview, would add."""

    products: list[str] = field(default_factory=list)
    memories: int = 0
    conversations: int = 0
    messages: int = 0
    documents: int = 0
    present: int = 0
    """Items that the vault holds already."""
    removed: int = 0
    """Items of an earlier import that were rejected, deleted or purged since."""
    blank: int = 0
    """Conversations without a word in them."""
    level: Level = Level.ANONYMOUS
    """The highest level that the file names."""
    problems: list[Problem] = field(default_factory=list)
    """The first `MAX_PROBLEMS_LISTED`."""
    problem_count: int = 0

    @property
    def kinds(self) -> list[str]:
        """The kinds of which there are any."""
        return [kind for kind in ("memories", "conversations", "documents") if getattr(self, kind)]

    def note(self, problem: Problem) -> None:
        self.problem_count += 1
        if len(self.problems) < MAX_PROBLEMS_LISTED:
            self.problems.append(problem)


@dataclass(frozen=True)
class Choices:
    """What the user confirmed in the preview."""

    level: Level = Level.PRIVATE
    """An item whose own level is higher keeps that."""
    memories: bool = True
    conversations: bool = True
    documents: bool = True
    bring_back: bool = False
    """Whether to import again what was rejected or deleted."""
    ceiling: Level = Level.ENCRYPTED
    """Higher memories count as unknown, or the report would confirm a guess at their text."""

    def include(self, item: Portable) -> bool:
        if isinstance(item, PortableConversation):
            return self.conversations
        return self.documents if isinstance(item, PortableDocument) else self.memories


@dataclass(frozen=True)
class NewItem:
    id: str
    item: Portable
    product: str
    place: Place
    project: str = ""
    """For a document or a conversation, the project within `place` that it goes to."""


class ImportPlan:
    def __init__(self, core: Core, place: Place, choices: Choices) -> None:
        self.report = ImportReport()
        self._core = core
        self._store = core.store
        self._choices = choices
        self._now = core.now()
        self._seen: set[str] = set()
        self._projects: set[str] = set()
        self._documents = Documents(core)
        self._places = Places(core.store)
        self._digests: set[str] = set()
        self._enter(place)

    def _enter(self, place: Place) -> None:
        self._place = place
        held: list[Memory | Convention] = [*self._store.all(Memory), *self._store.all(Convention)]
        levels = privacy.levels_up_to(self._choices.ceiling)
        known = (each for each in held if each.level in levels and place.sees(each.place))
        self._texts = {comparable(each.text) for each in known}

    async def new_items(
        self, name: str, stream: IO[bytes], on_progress: OnProgress | None
    ) -> AsyncIterator[NewItem]:
        size, pace = stream.seek(0, io.SEEK_END), Pace(on_progress)
        for finding in read_export(name, stream, self._now):
            if new_item := await self._new_item(finding):
                yield new_item
            await pace.step(stream.tell() / size)

    async def _new_item(self, finding: ReadResult) -> NewItem | None:
        report = self.report
        if isinstance(finding, Problem):
            report.note(finding)
            return None
        if finding.product not in report.products:
            report.products.append(finding.product)
        if finding.spans_projects:
            self._enter(self._place.widened(Scope.PERSONAL))
        item = finding.item
        if item is None or not self._choices.include(item):
            return None
        if isinstance(item, PortableConversation) and not item.turns:
            report.blank += 1
            return None
        report.level = privacy.highest([report.level, item.level])
        slot = await self._slot(item, finding.product)
        if slot.status is ImportStatus.PRESENT or slot.id in self._seen:
            report.present += 1
            return None
        self._seen.add(slot.id)
        if slot.status is ImportStatus.REMOVED and not self._choices.bring_back:
            report.removed += 1
            return None
        self._count(item)
        return NewItem(slot.id, item, finding.product, *self._destination(item))

    def _destination(self, item: Portable) -> tuple[Place, str]:
        """A place, and the name of a project in it. No file reaches beyond the profile."""
        if not isinstance(item, PortableDocument | PortableConversation) or item.scope is None:
            return self._place, ""
        if item.scope is not Scope.PROJECT:
            return self._place.widened(Scope.PERSONAL), ""
        return self._place, "" if self._place.project else item.project

    def _slot_at_destination(self, item: Portable, *identity: str) -> ImportSlot:
        place, project = self._destination(item)
        if isinstance(item, PortableDocument | PortableConversation) and item.scope:
            # The id must not depend on whether the import runs in the project or in the profile.
            names = [each.name for each in self._places.path(place)[2:]]
            place, identity = place.widened(Scope.PERSONAL), (*identity, project or "".join(names))
        return slot_for(self._store, place, *identity)

    async def _slot_of_document(self, item: PortableDocument) -> ImportSlot:
        """Documents of one name are told apart by their passages."""
        place, project = self._destination(item)
        if project:
            place = self._places.find([*(each.name for each in self._places.path(place)), project])
        passages = tuple(Passage(each.text, each.location) for each in item.passages)
        words = [each.text.split() for each in passages]
        twins = self._documents.namesakes(
            item.name, place, workbench=item.workbench, ceiling=self._choices.ceiling
        )
        for twin in twins:
            stored = await self._documents.passages(twin) if twin.chunks == len(passages) else ()
            if words == [each.text.split() for each in stored]:
                return ImportSlot(twin.id, ImportStatus.PRESENT)
        identity = ("document", item.name, str(item.workbench))
        digest = hashlib.sha256("\0".join(each.text for each in passages).encode()).hexdigest()
        slot = self._slot_at_destination(item, *identity)
        is_taken = slot.status is ImportStatus.PRESENT or slot.id in self._seen
        if is_taken and slot.id + digest not in self._digests:
            return self._slot_at_destination(item, *identity, digest)
        self._digests.add(slot.id + digest)
        return slot

    async def _slot(self, item: Portable, product: str) -> ImportSlot:
        store, place = self._store, self._place
        if isinstance(item, PortableConversation):
            return await self._slot_of_conversation(item, product)
        if isinstance(item, PortableDocument):
            return await self._slot_of_document(item)
        text = comparable(item.text)
        own_id = item.id if isinstance(item, PortableMemory) else item.topic
        slot = slot_for(store, place, "memory", own_id, item.project, text)
        return (
            ImportSlot(slot.id, ImportStatus.PRESENT)
            if text in self._texts or self._has(own_id, text)
            else slot
        )

    def _has(self, own_id: str, text: str) -> bool:
        """Whether a line is this very profile's memory, exported from one of its projects."""
        original = self._store.get(Memory, own_id)
        return (
            original is not None
            and privacy.is_within(original.level, self._choices.ceiling)
            and self._place.contains(original.place)
            and comparable(original.text) == text
        )

    async def _slot_of_conversation(self, item: PortableConversation, product: str) -> ImportSlot:
        """A conversation with turns later than the last import is new, but keeps its id."""
        original = self._store.get(Chat, item.id)
        if original and self._place.overlaps(original.place):
            return ImportSlot(original.id, await self._status_of(original, item))
        slot = self._slot_at_destination(item, "conversation", product, item.id)
        stored = self._store.get(Chat, slot.id)
        if stored and any(self._is_later(turn.at, stored.updated_at) for turn in item.turns):
            return ImportSlot(slot.id, ImportStatus.NEW)
        return slot

    async def _status_of(self, chat: Chat, item: PortableConversation) -> ImportStatus:
        """With all turns out of recall its place was reset; with only some, they were forgotten."""
        unloaded = [] if self._store.is_loaded(chat.id) else [chat.id]
        await self._store.load([chat.id])
        cleared = cleared_turns(self._store, chat, item)
        self._store.unload(unloaded)
        if not cleared:
            return ImportStatus.PRESENT
        return ImportStatus.NEW if len(cleared) == len(item.turns) else ImportStatus.REMOVED

    def _is_later(self, at: datetime | None, than: datetime) -> bool:
        # A future date is clamped to now, so it would look later at every import.
        return at is not None and than < at < self._now

    def _count(self, item: Portable) -> None:
        if isinstance(item, PortableConversation):
            self.report.conversations += 1
            self.report.messages += len(item.turns)
        elif isinstance(item, PortableDocument):
            self.report.documents += 1
        else:
            self.report.memories += 1
            check_count(self.report.memories, MAX_MEMORIES, "memories")
        self._projects.add(item.project)
        check_count(len(self._projects), MAX_PROJECTS, "projects")
