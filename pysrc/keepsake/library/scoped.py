"""The one door to memory, for the page, chats, the command line, assistants and programs."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from os import PathLike
from typing import Unpack

from msgspec import structs

from keepsake.documents.collections import CollectionReport
from keepsake.documents.folders import FileTree, opened_folder
from keepsake.errors import NotFoundError, PrivacyError
from keepsake.index.items import Kind
from keepsake.language import Remember, parse_command
from keepsake.learning.admission import Admitted
from keepsake.learning.extraction import LanguageModel
from keepsake.library.addresses import Locator
from keepsake.library.exporting import Export, Selection
from keepsake.library.services import Services
from keepsake.memories import assistant_writes
from keepsake.memories.editing import Memories, MemoryEdits
from keepsake.memories.findings import DEFAULT_AGE, Finding
from keepsake.memories.history import Turn
from keepsake.memories.line_edits import FileChanges
from keepsake.memories.markdown import FileName
from keepsake.memories.recording import Author
from keepsake.memories.sessions import AssistantSession, Conversations
from keepsake.model import privacy
from keepsake.model.callers import Address, Caller, CallerKind, Policy
from keepsake.model.levels import Level
from keepsake.model.lineage import Lineage
from keepsake.model.receipts import Saved
from keepsake.model.records import (
    DEFAULT_IMPORTANCE,
    Category,
    Connection,
    Convention,
    Document,
    Memory,
    Message,
    Origin,
    Source,
    State,
)
from keepsake.model.scopes import Place, Scope
from keepsake.model.validation import (
    valid_age,
    valid_limit,
    valid_list,
    valid_memory_text,
    valid_name,
    valid_time,
    valid_turn_text,
)
from keepsake.pacing import OnProgress
from keepsake.recall.access import lineage_for
from keepsake.recall.context import Context
from keepsake.recall.guidance import guidance
from keepsake.recall.hits import Hit
from keepsake.recall.searching import HISTORY, KNOWLEDGE, SearchResult
from keepsake.storage.shard import MEMORIES


class ScopedMemory:
    """Memory at one place, under one policy. What is above its level, a caller cannot see.

    `agent` is the name that an assistant gives for itself. It is shown, and never trusted.
    """

    def __init__(self, services: Services, where: Address | Place, policy: Policy) -> None:
        self.policy = policy
        self._services = services
        self._core = services.core
        self._assistants = services.assistants
        self._locator = Locator(services.core, where)

    @property
    def level(self) -> Level:
        return self.policy.situation.level

    @property
    def levels(self) -> frozenset[Level]:
        """The levels that are not above this caller."""
        return privacy.levels_in_reach(self._core.settings, self.policy.situation)

    @property
    def permissions(self) -> privacy.Permissions:
        return self._core.permissions(self.policy.situation)

    @property
    def names(self) -> list[str]:
        return self._locator.names()

    @property
    def caller(self) -> Caller:
        """As of the last refresh. Raises for an assistant that the user has stopped."""
        self._assistants.behind(self.policy)
        return self.policy.at(self._locator.find())

    async def for_reading(self) -> Caller:
        """The caller, after taking in what other processes wrote."""
        await self._core.store.refresh()
        caller = self.caller
        await self._locator.bind_repository(caller.place)
        return caller

    async def for_writing(self, scope: Scope = Scope.PROJECT) -> Caller:
        """The caller, with its place created if that is new. Raises if it may not write."""
        async with self._core.store.sealed.exclusive():
            await self._core.store.refresh()
            self._assistants.behind(self.policy)
            self.permissions.require_writes()
            place = await self._locator.ensure(scope)
            await self._locator.bind_repository(place)
            return self.policy.at(place)

    async def load(self, kinds: frozenset[Kind]) -> None:
        """Read what this caller can reach from disk now, so that its first search is fast."""
        await self._services.recalling.load(self.caller, kinds)

    def lineage(self, open_chat: Sequence[Message] = ()) -> Lineage:
        """Tells which turns are still allowed to reach this caller."""
        return lineage_for(self._core, self.caller, open_chat)

    async def remember(self, text: str, *, importance: int = DEFAULT_IMPORTANCE) -> Memory:
        """Store a text as given. A repeat returns the memory that it strengthened."""
        return (await self.add(text, importance=importance)).memory

    async def add(
        self,
        text: str,
        *,
        level: Level | None = None,
        scope: Scope = Scope.PROJECT,
        importance: int = DEFAULT_IMPORTANCE,
        category: Category = Category.FACT,
        pinned: bool = False,
        agent: str = "",
    ) -> Admitted:
        """`remember` with every field, and with whether the text was new, a repeat or outdated."""
        if self.policy.is_assistant and scope is Scope.GLOBAL:
            raise PrivacyError("Only the user saves to a whole organization. Use personal scope.")
        text, level = valid_memory_text(text), self._level_to_write(level)
        place, memories = (await self.for_writing(scope)).place, self._services.memories
        if self.policy.is_assistant:
            return await assistant_writes.add_memory(
                self._core,
                self._services.settling,
                text,
                place=place,
                level=level,
                agent=self._assistants.name_of(self.policy, agent),
            )
        admitted = await memories.add(
            text, place=place, level=level, importance=importance, category=category, pinned=pinned
        )
        await self._embed(MEMORIES)
        if self.policy.kind is not CallerKind.PROGRAM:
            return admitted
        await self._services.settling.settle([admitted.memory.id])
        return replace(admitted, memory=memories.find(admitted.memory.id) or admitted.memory)

    async def scope_for(self, text: str) -> Scope:
        """Personal for a fact about the person, and otherwise the project."""
        return await assistant_writes.scope_for(
            self._core, self._services.settling, valid_memory_text(text)
        )

    async def learn(self, text: str, *, at: datetime | None = None) -> list[Memory]:
        """Like `observe` for one turn of the user's, which is not recorded."""
        text, at = valid_turn_text(text, may_be_empty=True), valid_time(at, self._core.now())
        await self._core.store.refresh()
        if not isinstance(parse_command(text), Remember) and not self.permissions.extracts:
            return []
        learned = await self._services.recorder.learn_unrecorded(await self._author(), text, at)
        await self._embed(MEMORIES)
        return learned

    async def observe(
        self,
        conversation: str,
        turns: Sequence[Turn],
        *,
        model: LanguageModel | None = None,
        agent: str = "",
    ) -> list[Memory]:
        """Record turns, learn from the user's, and return the memories that are new.

        `model` takes chat messages and returns its reply. A known turn teaches nothing again.
        """
        author, recorder = await self._author(agent), self._services.recorder
        recorded = await recorder.record(author, conversation, turns)
        learned = await recorder.observe(author, recorded, model)
        await self._embed(MEMORIES)
        await self._embed(recorded.chat.id)
        return learned

    async def recall(self, query: str, *, limit: int = 5) -> list[Hit]:
        """The memories and document passages that match best, best first."""
        return await self._find(query, KNOWLEDGE, limit)

    async def search(self, query: str, kinds: frozenset[Kind], limit: int) -> SearchResult:
        """Like `recall` and `search_sessions`, with a count of what was withheld."""
        query, limit = valid_turn_text(query), valid_limit(limit)
        result = await self._services.recalling.search_and_count(
            await self.for_reading(), query, kinds, limit, counted_up_to=self.policy.unlocked
        )
        self._services.deliveries.note_for(self.policy, result.hits)
        return result

    async def context(self, prompt: str) -> str | None:
        """The system message for this prompt under Automatic, or None if memory has nothing."""
        context = await self.build_context(valid_turn_text(prompt, may_be_empty=True))
        self._services.deliveries.note_for(self.policy, context.used)
        return context.message

    async def build_context(
        self, prompt: str, earlier_prompts: Sequence[str] = (), *, for_a_model: bool = True
    ) -> Context:
        """What `context` sends, item by item, and what it withholds."""
        return await self._services.contexts.build(
            await self.for_reading(), prompt, [*earlier_prompts], for_a_model=for_a_model
        )

    async def session(self, conversation: str) -> AssistantSession:
        """Memory for one conversation of a connected assistant, by the name given to `observe`."""
        caller, name = await self.for_reading(), valid_name(conversation)
        assistant = self._assistants.require_connected(self.policy)
        return AssistantSession(self._services.sessions, assistant, caller, name)

    async def conversations(self) -> Conversations:
        """Those that a connected assistant has recorded here."""
        caller = await self.for_reading()
        return Conversations(self._core, self._assistants.require_connected(self.policy), caller)

    async def all(self) -> list[Memory]:
        """The live memories that this level may see, newest first."""
        caller = await self.for_reading()
        access = self._services.recalling.access(caller, KNOWLEDGE)
        return list(filter(access.sees, self._services.memories.around(caller.place)))

    async def listed(self, state: State = State.LIVE, *, everywhere: bool = False) -> list[Memory]:
        """Newest first, even while recall is off. `everywhere` adds the other projects."""
        place, levels = (await self.for_reading()).place, self.levels
        nearby = self._services.memories.around(place, state)
        # Tested once for each place, as there are few places and may be many memories.
        places = {memory.place for memory in nearby}
        seen = places if everywhere else set(filter(place.sees, places))
        return [each for each in nearby if each.level in levels and each.place in seen]

    async def forget(self, memory_id: str) -> None:
        """Delete a memory for good, with its history and vectors. An assistant only archives."""
        caller, memories = await self.for_reading(), self._services.memories
        if self.policy.is_assistant:
            await assistant_writes.archive(self._core, caller, memory_id)
            return
        memory = memories.find(str(memory_id))
        levels = self.permissions.recalls
        if memory is None or memory.level not in levels or not caller.place.sees(memory.place):
            raise NotFoundError("No memory here has that id. Take one from recall() or all().")
        await memories.delete([memory.id])

    async def edit(self, memory_ids: Collection[str], **edits: Unpack[MemoryEdits]) -> None:
        if level := edits.get("level"):
            privacy.require_unlocked(level, self.policy.situation.ceiling)
        await self._editor(memory_ids).edit(memory_ids, **edits)

    async def delete(self, memory_ids: Collection[str]) -> None:
        """The owner's `forget`: for memories in any state and place."""
        await self._editor(memory_ids).delete(memory_ids)

    async def approve(self, memory_ids: Collection[str]) -> None:
        await self._editor(memory_ids).approve(memory_ids)

    async def restore(self, memory_ids: Collection[str]) -> None:
        await self._editor(memory_ids).restore(*memory_ids)

    async def undo(self, saved: Saved) -> None:
        await self._editor([saved.memory]).undo(saved)

    async def lower(self, text_id: str, level: Level) -> None:
        await self._editor(None).lower(text_id, level)

    async def clear(self, place: Place) -> None:
        await self._editor(None).clear(place)

    async def propose_convention(self, correction: str, *, agent: str) -> list[Convention]:
        """Pass on a correction of style. It applies only once the user has approved it."""
        agent = self._assistants.name_of(self.policy, agent) if self.policy.is_assistant else agent
        caller = await self.for_writing()
        return await self._services.conventions.propose(caller, correction, agent=agent)

    async def conventions(self) -> list[str]:
        """The conventions in force that the user accepted themselves."""
        access = self._services.recalling.access(await self.for_reading(), KNOWLEDGE)
        hits = guidance(self._core, access, []).conventions
        return [hit.text for hit in hits if hit.is_instruction]

    async def read_file(self, name: str, *, marked: bool = False) -> str:
        """USER.md or MEMORY.md, with only the lines that this level may see.

        `marked` ends each line with its level.
        """
        files, caller, file = self._services.files, await self.for_reading(), FileName.parse(name)
        shown = files.shown(caller, file)
        self._services.deliveries.note_for(self.policy, [*shown.summaries, *shown.entries[::-1]])
        return files.read(caller, file, marked=marked)

    async def save_file(
        self,
        name: str,
        text: str,
        *,
        base: str,
        agent: str | None = None,
        level: Level | None = None,
        marked: bool = False,
    ) -> FileChanges:
        """Apply how `text` differs from `base`, which is what `read_file` gave."""
        source = Source(Origin.AGENT, valid_name(agent)) if agent else Source(Origin.HAND)
        changes = await self._services.files.save(
            await self.for_writing(),
            FileName.parse(name),
            text,
            base=base,
            level=level and self._level_to_write(level),
            source=source,
            marked=marked,
        )
        await self._embed(MEMORIES)
        return changes

    async def preview_tidy(
        self, *, age: timedelta = DEFAULT_AGE, model: Connection | None = None
    ) -> list[Finding]:
        """What is redundant, outdated, expired or older than `age`. Nothing changes."""
        return await self._services.tidy.preview(
            await self.for_reading(), age=valid_age(age), model=model
        )

    async def tidy(self, findings: Sequence[Finding]) -> list[Finding]:
        """Carry out findings of `preview_tidy`, and return those that still held."""
        return await self._services.tidy.apply(
            await self.for_writing(), valid_list(findings, Finding)
        )

    async def record(self, conversation: str, turns: Sequence[Turn], *, agent: str = "") -> None:
        """Make turns searchable. The same name goes on with the same conversation."""
        recorded = await self._services.recorder.record(
            await self._author(agent), conversation, turns
        )
        await self._embed(recorded.chat.id)

    async def search_sessions(self, query: str, *, limit: int = 10) -> list[Hit]:
        """The turns that match best. A recorded turn comes back under the id that it was given."""
        hits = await self._find(query, HISTORY, limit)
        return [structs.replace(hit, id=_given_id(hit)) for hit in hits]

    async def import_document(
        self,
        name: str,
        data: bytes,
        *,
        level: Level | None = None,
        workbench: bool = False,
        replace: bool = True,
        masks_secrets: bool = False,
        on_progress: OnProgress | None = None,
    ) -> Document:
        """Read a file into passages, in place of any earlier one of that name that it may see."""
        document = await self._services.documents.add(
            name,
            data,
            place=(await self.for_writing()).place,
            level=self._level_to_write(level),
            workbench=workbench,
            replace=replace,
            masks_secrets=masks_secrets,
            ceiling=privacy.highest(self.levels),
            on_progress=on_progress,
        )
        await self._embed(document.id)
        return document

    async def import_folder(
        self,
        folder: str | PathLike[str] | FileTree,
        *,
        level: Level | None = None,
        workbench: bool = False,
        on_progress: OnProgress | None = None,
    ) -> CollectionReport:
        """Make one collection of a folder or a zip, or update it. Nothing is removed from it."""
        with opened_folder(folder) as opened:
            report = await self._services.collections.add(
                opened,
                place=(await self.for_writing()).place,
                level=self._level_to_write(level),
                workbench=workbench,
                ceiling=privacy.highest(self.levels),
                on_progress=on_progress,
            )
        if report.collection:
            await self._embed(report.collection.id)
        return report

    async def export(self, *, documents: bool, conversations: bool) -> Export:
        place, ceiling = (await self.for_reading()).place, privacy.highest(self.levels)
        selection = Selection(
            place, highest_level=ceiling, documents=documents, conversations=conversations
        )
        return await self._services.exports.gather(selection)

    async def _author(self, agent: str = "") -> Author:
        return Author(self.policy, (await self.for_writing()).place, agent)

    async def _find(self, query: str, kinds: frozenset[Kind], limit: int) -> list[Hit]:
        query, limit = valid_turn_text(query, may_be_empty=True), valid_limit(limit)
        hits = await self._services.recalling.search(await self.for_reading(), query, kinds, limit)
        self._services.deliveries.note_for(self.policy, hits)
        return hits

    def _editor(self, memory_ids: Collection[str] | None) -> Memories:
        """Raises unless this is the owner, unlocked up to these memories' levels, or to all."""
        if self.policy.kind is not CallerKind.OWNER:
            raise PrivacyError("Only the user does that, in the page or on the command line.")
        if memory_ids is None:
            privacy.require_unlocked(Level.ENCRYPTED, self.policy.situation.ceiling)
        else:
            self._services.memories.require_within(memory_ids, self.levels)
        return self._services.memories

    def _level_to_write(self, chosen: Level | None) -> Level:
        """Only the owner chooses a level. What anyone else saves takes their own."""
        level = chosen if chosen and self.policy.kind is CallerKind.OWNER else self.level
        privacy.require_unlocked(level, self.policy.situation.ceiling)
        return level

    async def _embed(self, owner: str) -> None:
        """Wait for vectors if the caller is a program, which may close the vault next."""
        if self.policy.kind is CallerKind.PROGRAM:
            await self._services.backfill.fill(owner)


def _given_id(hit: Hit) -> str:
    return (hit.record.external_id if isinstance(hit.record, Message) else None) or hit.id
