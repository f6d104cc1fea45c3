"""Memory as one caller sees it: from one place, at one privacy level."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from msgspec import structs

from keepsake.errors import NotFoundError
from keepsake.language.commands import Remember, parse_command
from keepsake.learning.admission import AdmissionResult
from keepsake.learning.conventions.corrections import corrections_in, only_corrects_style
from keepsake.learning.rules.rules import statements
from keepsake.learning.saving import save_statements
from keepsake.memories.findings import DEFAULT_AGE, Finding
from keepsake.memories.history import Turn
from keepsake.memories.line_edits import FileChanges
from keepsake.memories.markdown import FileName
from keepsake.model import privacy
from keepsake.model.levels import Level
from keepsake.model.privacy import Situation
from keepsake.model.records import (
    DEFAULT_IMPORTANCE,
    Convention,
    Cue,
    Document,
    Memory,
    Message,
    Origin,
    Source,
)
from keepsake.model.validation import (
    valid_age,
    valid_limit,
    valid_list,
    valid_name,
    valid_time,
    valid_turn_text,
)
from keepsake.recall.access import Caller
from keepsake.recall.hits import Hit
from keepsake.recall.searching import HISTORY, KNOWLEDGE
from keepsake.storage.shard import MEMORIES

if TYPE_CHECKING:
    from keepsake.library.vault import Vault


class ScopedMemory:
    """Made by `Vault.memory`. What it saves takes its level; what is above that, it cannot see."""

    def __init__(self, vault: "Vault", names: Sequence[str], level: Level) -> None:
        self._vault = vault
        self._core = vault.core
        self._names = names
        self._situation = Situation(level)

    @property
    def level(self) -> Level:
        return self._situation.level

    async def remember(self, text: str, *, importance: int = DEFAULT_IMPORTANCE) -> Memory:
        """Store a text as given. A repeat returns the memory that it strengthened."""
        place = (await self._writer()).place
        admitted = await self._vault.memories.add(
            text, place=place, level=self.level, importance=importance
        )
        await self._vault.backfill.fill(MEMORIES)
        return admitted.memory

    async def learn(self, text: str, *, at: datetime | None = None) -> list[Memory]:
        """Read one turn of the user's, by the rules, and return the memories that are new."""
        text = valid_turn_text(text, may_be_empty=True)
        await self._core.store.refresh()
        asked = isinstance(parse_command(text), Remember)
        if not asked and not self._core.permissions(self._situation).extracts:
            return []
        at, opinions = valid_time(at, self._core.now()), corrections_in(text)
        found = [] if only_corrects_style(text) else [(None, each) for each in statements(text, at)]
        if not found and not opinions:
            return []
        writer = await self._writer()
        async with self._core.store.change() as change:
            admitted = save_statements(self._core, change, writer, found)
            conventions = self._vault.conventions
            conventions.learn(change, writer, opinions, cue=Cue.CORRECTION, turn=None, at=at)
        await self._vault.backfill.fill(MEMORIES)
        return [each.memory for each in admitted if each.result is AdmissionResult.ADDED]

    async def recall(self, query: str, *, limit: int = 5) -> list[Hit]:
        """The memories and document passages that match best, best first."""
        query = valid_turn_text(query, may_be_empty=True)
        caller = await self._caller()
        return await self._vault.recalling.search(caller, query, KNOWLEDGE, valid_limit(limit))

    async def context(self, prompt: str) -> str | None:
        """The system message for this prompt under Automatic, or None if memory has nothing."""
        prompt = valid_turn_text(prompt, may_be_empty=True)
        return (await self._vault.contexts.build(await self._caller(), prompt, [])).message

    async def all(self) -> list[Memory]:
        """The live memories that this level may see, newest first."""
        caller = await self._caller()
        access = self._vault.recalling.access(caller, KNOWLEDGE)
        return list(filter(access.sees, self._vault.memories.around(caller.place)))

    async def forget(self, memory_id: str) -> None:
        """Delete a memory for good, with its history and vectors."""
        caller = await self._caller()
        memory = self._vault.memories.find(str(memory_id))
        levels = self._core.permissions(self._situation).recalls
        if memory is None or memory.level not in levels or not caller.place.sees(memory.place):
            raise NotFoundError("No memory here has that id. Take one from recall() or all().")
        await self._vault.memories.delete([memory.id])

    async def propose_convention(self, correction: str, *, agent: str) -> list[Convention]:
        """Pass on a correction of style. It applies only once the user has approved it."""
        return await self._vault.conventions.propose(await self._writer(), correction, agent=agent)

    async def read_file(self, name: str) -> str:
        """USER.md or MEMORY.md, with only the lines that this level may see."""
        return self._vault.files.read(await self._caller(), FileName.parse(name))

    async def save_file(
        self, name: str, text: str, *, base: str, agent: str | None = None
    ) -> FileChanges:
        """Apply how `text` differs from `base`, which is what `read_file` gave."""
        source = Source(Origin.AGENT, valid_name(agent)) if agent else Source(Origin.HAND)
        changes = await self._vault.files.save(
            await self._writer(), FileName.parse(name), text, base=base, source=source
        )
        await self._vault.backfill.fill(MEMORIES)
        return changes

    async def preview_tidy(self, *, age: timedelta = DEFAULT_AGE) -> list[Finding]:
        """What is redundant, outdated, expired or older than `age`. Nothing changes."""
        return await self._vault.tidy.preview(await self._caller(), age=valid_age(age))

    async def tidy(self, findings: Sequence[Finding]) -> list[Finding]:
        """Carry out findings of `preview_tidy`, and return those that still held."""
        return await self._vault.tidy.apply(await self._writer(), valid_list(findings, Finding))

    async def record(self, conversation: str, turns: Sequence[Turn]) -> None:
        """Make turns searchable. The same name goes on with the same conversation."""
        place = (await self._writer()).place
        chat = await self._vault.history.record(conversation, turns, place=place, level=self.level)
        await self._vault.backfill.fill(chat.id)

    async def search_sessions(self, query: str, *, limit: int = 10) -> list[Hit]:
        """The turns that match best. A recorded turn comes back under the id that it was given."""
        query = valid_turn_text(query, may_be_empty=True)
        caller = await self._caller()
        hits = await self._vault.recalling.search(caller, query, HISTORY, valid_limit(limit))
        return [structs.replace(hit, id=_given_id(hit)) for hit in hits]

    async def import_document(self, name: str, data: bytes) -> Document:
        """Read a file into passages, in place of any earlier one of that name that it may see."""
        place = (await self._writer()).place
        ceiling = max(privacy.levels_in_reach(self._core.settings, self._situation))
        document = await self._vault.documents.add(
            name, data, place=place, level=self.level, ceiling=ceiling
        )
        await self._vault.backfill.fill(document.id)
        return document

    async def _caller(self) -> Caller:
        await self._core.store.refresh()
        return Caller(self._vault.places.find(self._names), self._situation)

    async def _writer(self) -> Caller:
        async with self._core.store.sealed.exclusive():
            await self._core.store.refresh()
            self._core.permissions(self._situation).require_writes()
            return Caller(await self._vault.places.ensure(self._names), self._situation)


def _given_id(hit: Hit) -> str:
    return (hit.record.external_id if isinstance(hit.record, Message) else None) or hit.id
