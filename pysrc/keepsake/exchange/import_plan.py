"""Decides which items of an export are new to a place, and counts them."""

import hashlib
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from datetime import datetime

from keepsake.core import Core
from keepsake.documents.catalog import Documents
from keepsake.documents.collections import Collections, file_ids
from keepsake.documents.limits import check_count
from keepsake.exchange.import_ids import (
    ImportSlot,
    ImportStatus,
    cleared_turns,
    slot_for,
    slot_near,
)
from keepsake.exchange.items import (
    Portable,
    PortableConversation,
    PortableDocument,
    PortableMemory,
    Problem,
)
from keepsake.exchange.limits import MAX_MEMORIES, MAX_PROJECTS
from keepsake.exchange.products import CHAT_PRODUCTS
from keepsake.exchange.reading import ExportReader, ExportSource, Found, OtherFile, ReadResult
from keepsake.language import comparable
from keepsake.model import privacy
from keepsake.model.levels import Level
from keepsake.model.places import place_of
from keepsake.model.records import Chat, CollectedFile, Convention, Memory, Passage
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
    left_out: dict[str, int] = field(default_factory=dict)
    """How often the file holds each kind of thing that is never imported."""
    other_files: list[str] = field(default_factory=list)
    """The first `MAX_PROBLEMS_LISTED` files of a zip or folder that hold nothing to import."""
    other_file_count: int = 0
    lacks_room: bool = False
    """Whether a document that was left out would fit if the limits were raised."""
    projects: list[str] = field(default_factory=list)
    """The projects that its new items name."""

    @property
    def teaches(self) -> bool:
        """Whether memories can be proposed from its conversations."""
        return bool(self.conversations) and any(each in CHAT_PRODUCTS for each in self.products)

    @property
    def kinds(self) -> list[str]:
        """The kinds of which there are any."""
        return [kind for kind in ("memories", "conversations", "documents") if getattr(self, kind)]

    def note(self, problem: Problem) -> None:
        self.problem_count += 1
        if len(self.problems) < MAX_PROBLEMS_LISTED:
            self.problems.append(problem)

    def note_other_file(self, path: str) -> None:
        self.other_file_count += 1
        if len(self.other_files) < MAX_PROBLEMS_LISTED:
            self.other_files.append(path)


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
    learn: bool = True
    """Whether to propose memories from the conversations of other products."""
    connection: str | None = None
    """The id of a connection whose model is to read them. Without one they stay on this device."""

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
        self._collections: dict[tuple[object, ...], tuple[ImportSlot, dict[str, str]]] = {}
        self._counted_documents: set[str] = set()
        self._documents = Documents(core)
        self._places = Places(core.store)
        self._digests: set[str] = set()
        self._enter(place)

    def _enter(self, place: Place) -> None:
        self._place = place
        profile = place.widened(Scope.PERSONAL)
        projects = map(place_of, self._places.children(profile))
        self._overlapping = [place, profile] if place.project else [place, *projects]
        held: list[Memory | Convention] = [*self._store.all(Memory), *self._store.all(Convention)]
        levels = privacy.levels_up_to(self._choices.ceiling)
        known = (each for each in held if each.level in levels and place.sees(each.place))
        self._texts = {comparable(each.text) for each in known}

    async def new_items(
        self, name: str, source: ExportSource, on_progress: OnProgress | None
    ) -> AsyncIterator[NewItem]:
        reader, pace = ExportReader(self._now), Pace(on_progress)
        for finding in reader.read(name, source):
            self._note(finding)
            if isinstance(finding, Found) and (new_item := await self._new_item(finding)):
                yield new_item
            await pace.step(reader.progress)

    def _note(self, finding: ReadResult) -> None:
        report = self.report
        if isinstance(finding, Problem):
            report.note(finding)
        elif isinstance(finding, OtherFile):
            report.note_other_file(finding.path)
        elif finding.product not in report.products:
            report.products.append(finding.product)
        if isinstance(finding, Found) and (omission := finding.omission):
            part = omission.part.value
            report.left_out[part] = report.left_out.get(part, 0) + omission.count

    async def _new_item(self, finding: Found) -> NewItem | None:
        report = self.report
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
        self._count(item, slot)
        return NewItem(slot.id, item, finding.product, *self._destination(item, finding.product))

    def _destination(self, item: Portable, product: str = "") -> tuple[Place, str]:
        """A place, and the name of a project in it. No file reaches beyond the profile."""
        if item.project and product in CHAT_PRODUCTS:
            # Their projects stay apart, wherever they are imported. A memory joins its own later.
            project = "" if isinstance(item, PortableMemory) else item.project
            return self._place.widened(Scope.PERSONAL), project
        if not isinstance(item, PortableDocument | PortableConversation) or item.scope is None:
            return self._place, ""
        if item.scope is not Scope.PROJECT:
            return self._place.widened(Scope.PERSONAL), ""
        return self._place, "" if self._place.project else item.project

    def _slot_at_destination(
        self, item: PortableDocument | PortableConversation, *identity: str
    ) -> ImportSlot:
        if not item.scope:
            return slot_near(self._store, self._overlapping, *identity)
        # The id must not depend on whether the import runs in the project or in the profile.
        place, project = self._destination(item)
        names = [each.name for each in self._places.path(place)[2:]]
        profile = place.widened(Scope.PERSONAL)
        return slot_for(self._store, profile, *identity, project or "".join(names))

    def _home(self, item: PortableDocument) -> Place:
        place, project = self._destination(item)
        names = [each.name for each in self._places.path(place)]
        return self._places.find([*names, project]) if project else place

    async def _slot_of_file(self, item: PortableDocument) -> ImportSlot:
        """The id and status of a collection's file. A version that is here already is kept."""
        key = (item.collection, item.workbench, item.scope, item.project)
        if key not in self._collections:
            self._collections[key] = await self._slot_of_collection(item)
        collection, digests = self._collections[key]
        ids = file_ids(collection.id, CollectedFile(item.name, item.size, item.digest))
        first = next(ids)
        if digests.get(item.name, item.digest) != item.digest:
            self.report.note(Problem(item.name, "The collection has another version, which stays."))
        if item.name in digests:
            return ImportSlot(first, ImportStatus.PRESENT)
        is_removed = collection.status is ImportStatus.REMOVED or self._store.entry(first)
        return ImportSlot(first, ImportStatus.REMOVED if is_removed else ImportStatus.NEW)

    async def _slot_of_collection(
        self, item: PortableDocument
    ) -> tuple[ImportSlot, dict[str, str]]:
        """A collection's id and status, and the digest of each file that it holds, by path."""
        collections = Collections(self._core)
        namesakes = await collections.namesakes(
            item.collection,
            self._home(item),
            workbench=item.workbench,
            ceiling=self._choices.ceiling,
        )
        same = [each for each in namesakes if each.name == item.collection]
        slot = self._slot_at_destination(item, "collection", item.collection, str(item.workbench))
        slot = ImportSlot(same[0].id, ImportStatus.PRESENT) if same else slot
        await self._store.load([slot.id])
        files = (each.file for each in collections.contents(slot.id) if each.file)
        return slot, {each.path: each.digest for each in files}

    async def _slot_of_document(self, item: PortableDocument) -> ImportSlot:
        """Documents of one name are told apart by their passages."""
        place = self._home(item)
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
        if isinstance(item, PortableConversation):
            return await self._slot_of_conversation(item, product)
        if isinstance(item, PortableDocument):
            return await (self._slot_of_file if item.collection else self._slot_of_document)(item)
        text = comparable(item.text)
        own_id = item.id if isinstance(item, PortableMemory) else item.topic
        identity = ("memory", own_id, item.project, text)
        place = self._destination(item, product)[0]
        others = (each for each in self._overlapping if each != place)
        slot = slot_near(self._store, [place, *others], *identity)
        held = self._store.get(Memory, slot.id)
        if held and not (held.place.overlaps(place) or product in CHAT_PRODUCTS):
            # It was accepted into another project, which this one cannot see.
            slot = slot_for(self._store, place, *identity)
        is_known = (text in self._texts and place == self._place) or self._has(own_id, text)
        return ImportSlot(slot.id, ImportStatus.PRESENT) if is_known else slot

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
        identity = ("conversation", product, item.id)
        if item.project and product in CHAT_PRODUCTS:
            slot = slot_for(self._store, self._place.widened(Scope.PERSONAL), *identity)
        else:
            slot = self._slot_at_destination(item, *identity)
        stored = self._store.get(Chat, slot.id)
        if stored and any(self._is_later(turn.at, stored.updated_at) for turn in item.turns):
            return ImportSlot(slot.id, ImportStatus.NEW)
        return slot

    async def _status_of(self, chat: Chat, item: PortableConversation) -> ImportStatus:
        """New if a reset took all of its turns out of recall, and removed if only some are out."""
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

    def _count(self, item: Portable, slot: ImportSlot) -> None:
        if isinstance(item, PortableConversation):
            self.report.conversations += 1
            self.report.messages += len(item.turns)
        elif isinstance(item, PortableDocument):
            document = slot.id.partition("/")[0]
            self.report.documents += document not in self._counted_documents
            self._counted_documents.add(document)
        else:
            self.report.memories += 1
            check_count(self.report.memories, MAX_MEMORIES, "memories")
        if item.project and item.project not in self.report.projects:
            self.report.projects.append(item.project)
            check_count(len(self.report.projects), MAX_PROJECTS, "projects")
