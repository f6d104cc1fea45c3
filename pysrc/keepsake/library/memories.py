"""The owner's own access to memories, as on the Memory page: no chat's level limits it."""

from collections.abc import Collection

from msgspec import structs

from keepsake.library import removal
from keepsake.library.admission import Admission, Admitted
from keepsake.library.core import Core
from keepsake.memory import privacy
from keepsake.memory.levels import Level
from keepsake.memory.reconcile import subject_of
from keepsake.memory.records import (
    DEFAULT_IMPORTANCE,
    Category,
    Document,
    Memory,
    Message,
    Origin,
    Source,
    State,
    new_id,
    owner_of,
)
from keepsake.memory.scopes import Place
from keepsake.memory.validation import valid_importance, valid_memory_text
from keepsake.vault.change import Change


class Memories:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._ledger = core.ledger

    def find(self, memory_id: str) -> Memory | None:
        return self._ledger.get(Memory, memory_id)

    def around(self, place: Place, state: State = State.LIVE) -> list[Memory]:
        """A profile's memories, its projects' and its organization's, newest first."""
        profile = Place(place.organization, place.profile)
        homes = {
            home
            for home in self._ledger.derived(_places, Memory)
            if profile.contains(home) or profile.sees(home)
        }
        newest_first = self._ledger.derived(_newest_first, Memory)
        return [each for each in newest_first if each.state is state and each.place in homes]

    def history(self, memory: Memory) -> list[Memory]:
        """The statements that a memory superseded, newest first."""
        return _newest_first(removal.with_history(self._ledger, [memory])[1:])

    async def add(
        self,
        text: str,
        *,
        place: Place,
        level: Level,
        importance: int = DEFAULT_IMPORTANCE,
        category: Category = Category.FACT,
        pinned: bool = False,
    ) -> Admitted:
        memory = Memory(
            id=new_id(),
            text=valid_memory_text(text),
            level=level,
            place=place,
            source=Source(Origin.HAND),
            said_at=self._core.now(),
            category=category,
            importance=valid_importance(importance),
            pinned=pinned,
        )
        async with self._ledger.change() as change:
            privacy.require_workspace_memory(self._core.settings)
            return Admission(self._core, change).admit(memory)

    async def edit(
        self,
        memory_ids: Collection[str],
        *,
        text: str | None = None,
        importance: int | None = None,
        level: Level | None = None,
        category: Category | None = None,
        place: Place | None = None,
        pinned: bool | None = None,
    ) -> None:
        """Change the fields that are given, in each of these memories."""
        fields = {
            "text": None if text is None else valid_memory_text(text),
            "importance": None if importance is None else valid_importance(importance),
            "level": level,
            "category": category,
            "place": place,
            "pinned": pinned,
        }
        given = {name: value for name, value in fields.items() if value is not None}
        async with self._ledger.change() as change:
            olds = [self._ledger.require(Memory, memory_id) for memory_id in memory_ids]
            await self.rewrite(change, [structs.replace(old, **given) for old in olds])

    async def rewrite(self, change: Change, edited: Collection[Memory]) -> None:
        """Store the user's edits, along with what follows from them."""
        outdated_turns: list[str] = []
        for memory in edited:
            old = self._ledger.require(Memory, memory.id)
            change.put(memory)
            if memory.text != old.text:
                change.update(memory, subject=subject_of(memory.text), edited_at=self._core.now())
            family = removal.with_history(self._ledger, [old])
            if not privacy.may_combine(memory, old):
                for earlier in family:
                    change.update(earlier, level=memory.level, place=memory.place)
            # Its turns would go on telling the old text, or telling it at the old level.
            if memory.text != old.text or memory.level > old.level:
                outdated_turns += [turn for each in family for turn in each.turns]
        await removal.retire_turns(self._ledger, change, outdated_turns)

    async def lower(self, text_id: str, level: Level) -> None:
        """Let chats of this level recall a withheld memory, turn or passage's whole document."""
        owner = owner_of(text_id)
        if owner is None:
            await self.edit([text_id], level=level)
            return
        await self._ledger.load([owner])
        async with self._ledger.change() as change:
            record = self._ledger.get(Document, owner) or self._ledger.require(Message, text_id)
            change.update(record, level=min(level, record.level))

    async def approve(self, memory_ids: Collection[str]) -> None:
        async with self._ledger.change() as change:
            privacy.require_workspace_memory(self._core.settings)
            admission = Admission(self._core, change)
            for memory in self._existing(memory_ids):
                if memory.state is State.AWAITING_APPROVAL:
                    admission.admit(structs.replace(memory, state=State.LIVE))

    async def delete(self, memory_ids: Collection[str]) -> None:
        async with self._ledger.change() as change:
            await removal.delete_memories(self._ledger, change, self._existing(memory_ids))

    async def clear(self, place: Place) -> None:
        async with self._ledger.change() as change:
            await removal.clear(self._ledger, change, place)

    def _existing(self, memory_ids: Collection[str]) -> list[Memory]:
        return [memory for memory in map(self.find, memory_ids) if memory]


def _newest_first(memories: list[Memory]) -> list[Memory]:
    return sorted(memories, key=lambda memory: memory.last_said_at, reverse=True)


def _places(memories: list[Memory]) -> set[Place]:
    return {memory.place for memory in memories}
