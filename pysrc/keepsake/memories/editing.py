"""Listing, adding, editing and deleting memories. `ScopedMemory` checks who may do so."""

from collections.abc import Collection, Iterable
from typing import TypedDict, Unpack

from msgspec import structs

from keepsake.core import Core
from keepsake.errors import NotFoundError
from keepsake.learning.admission import Admission, AdmissionResult, Admitted
from keepsake.learning.reconcile import subject_of
from keepsake.learning.saving import undo
from keepsake.memories.listings import (
    Listing,
    Listings,
    MemoryStats,
    SearchableShard,
    newest_first,
    plain,
)
from keepsake.model import privacy
from keepsake.model.levels import Level
from keepsake.model.receipts import Saved
from keepsake.model.records import (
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
from keepsake.model.scopes import Place, Scope
from keepsake.model.validation import (
    valid_importance,
    valid_memory_text,
    with_fields,
)
from keepsake.pacing import Pace
from keepsake.storage import removal
from keepsake.storage.change import Change
from keepsake.storage.groupings import by_successor
from keepsake.storage.shard import MEMORIES, Shard
from keepsake.storage.unlearning import revive_predecessors


class MemoryEdits(TypedDict, total=False):
    """A field that is None or missing stays as it is."""

    text: str | None
    importance: int | None
    level: Level | None
    category: Category | None
    place: Place | None
    pinned: bool | None


class Memories:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._store = core.store

    def find(self, memory_id: str) -> Memory | None:
        return self._store.get(Memory, memory_id)

    def require(self, memory_id: str) -> Memory:
        return self._store.require(Memory, memory_id)

    def around(self, place: Place, state: State = State.LIVE) -> list[Memory]:
        """A profile's memories, its projects' and its organization's, newest first.

        A live memory leaves the list when it expires.
        """
        return self._listing(place, state).memories

    def stats(self, place: Place) -> MemoryStats:
        """Figures about the live memories `around` a place."""
        return self._listing(place, State.LIVE).tally.stats(self._core.now())

    async def prepare_search(self) -> None:
        """Build the search tables in small steps, so that the first `containing` is fast."""
        pace = Pace()
        for shard in list(self._store.shards(MEMORIES).values()):
            self._searchable_shard(shard)
            await pace.step()

    def containing(self, memories: list[Memory], words: str) -> list[Memory]:
        """Those whose text or source has every one of these words, whatever the case or accents."""
        wanted = plain(words).split()
        if not wanted:
            return memories
        shards = map(self._searchable_shard, self._store.shards(MEMORIES).values())
        found = set().union(*(each.having(wanted) for each in shards))
        return [memory for memory in memories if memory.id in found]

    def history(self, memory: Memory) -> list[Memory]:
        """The statements that a memory superseded, newest first."""
        return newest_first(removal.with_history(self._store, [memory])[1:])

    def replaced_by(self, admitted: Iterable[Admitted]) -> list[Memory]:
        """The memories that these additions superseded. A repeat supersedes nothing new."""
        predecessors = self._store.grouped(by_successor, Memory)
        added = (each.memory for each in admitted if each.result is AdmissionResult.ADDED)
        return [old for memory in added for old in predecessors[memory.id]]

    def require_within(self, memory_ids: Collection[str], levels: Collection[Level]) -> None:
        """A memory above these levels is answered as if it did not exist."""
        if any(memory.level not in levels for memory in self._existing(memory_ids)):
            raise NotFoundError("That memory does not exist, or was deleted.")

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
            importance=valid_importance(importance),
        )
        memory = with_fields(memory, category=category, pinned=pinned)
        async with self._store.change() as change:
            privacy.require_workspace_memory(self._core.settings)
            return Admission(self._core, change).admit(memory)

    async def edit(self, memory_ids: Collection[str], **edits: Unpack[MemoryEdits]) -> None:
        if (text := edits.get("text")) is not None:
            edits["text"] = valid_memory_text(text)
        if (importance := edits.get("importance")) is not None:
            edits["importance"] = valid_importance(importance)
        given = {name: value for name, value in edits.items() if value is not None}
        async with self._store.change() as change:
            olds = [self._store.require(Memory, memory_id) for memory_id in memory_ids]
            await self.rewrite(change, [with_fields(old, **given) for old in olds])

    async def rewrite(self, change: Change, edited: Collection[Memory]) -> None:
        """Store the user's edits, along with what follows from them."""
        reworded: list[Memory] = []
        raised: list[Memory] = []
        moved = {memory.id for memory in edited}
        for memory in edited:
            old = self._store.require(Memory, memory.id)
            change.put(memory)
            family = removal.with_history(self._store, [old])
            if memory.text != old.text:
                change.update(
                    memory, subject=subject_of(memory.text), context=(), edited_at=self._core.now()
                )
                reworded.append(old)
            if privacy.is_above(memory.level, old.level):
                raised += [*family, *self._raise_wholes(change, memory)]
            if not privacy.may_combine(memory, old):
                for earlier in family:
                    change.update(earlier, level=memory.level, place=memory.place)
                    removal.unquote_if_lowered(change, earlier)
                if old.state is State.SUPERSEDED and old.superseded_by not in moved:
                    removal.leave_history(change, memory)
        # The lineage rule follows a raised memory to its turns, so those must be known.
        for linked in await removal.with_imported_origins(self._store, raised):
            change.update(linked, repeats=linked.repeats)
        removal.unquote(change, raised, spared={each.id for each in raised})
        wholes = removal.delete_wholes(self._store, change, reworded)
        await removal.take_back_origins(self._store, change, [*reworded, *wholes])

    def _raise_wholes(self, change: Change, raised: Memory) -> list[Memory]:
        wholes = removal.wholes_of(change, [raised])
        lower = [each for each in wholes if privacy.is_above(raised.level, each.level)]
        for whole in lower:
            removal.pass_on_history(self._store, change, whole)
            removal.leave_history(change, change.update(whole, level=raised.level))
        return lower

    async def lower(self, text_id: str, level: Level) -> None:
        """Let chats of this level recall a withheld memory, turn or passage's whole document."""
        owner = owner_of(text_id)
        if owner is None:
            await self.edit([text_id], level=level)
            return
        await self._store.load([owner])
        async with self._store.change() as change:
            record = self._store.get(Document, owner) or self._store.require(Message, text_id)
            change.update(record, level=privacy.lowest([level, record.level]))

    async def approve(self, memory_ids: Collection[str]) -> None:
        async with self._store.change() as change:
            privacy.require_workspace_memory(self._core.settings)
            admission = Admission(self._core, change)
            for memory in self._existing(memory_ids):
                if memory.state is State.AWAITING_APPROVAL:
                    admission.admit(structs.replace(memory, state=State.LIVE))

    async def restore(self, *memory_ids: str) -> None:
        """Make superseded or archived memories live again, as if they had just been said."""
        async with self._store.change() as change:
            privacy.require_workspace_memory(self._core.settings)
            admission = Admission(self._core, change, expected=len(memory_ids))
            for memory_id in memory_ids:
                admission.admit(self._revived(change, self._store.require(Memory, memory_id)))

    def _revived(self, change: Change, memory: Memory) -> Memory:
        successor = _latest_version(change, memory)
        if successor.state is State.LIVE and successor is not memory:
            change.update(successor, state=State.SUPERSEDED, superseded_by=memory.id)
        now = self._core.now()
        return structs.replace(
            memory,
            state=State.LIVE,
            forgotten=False,
            superseded_by=None,
            repeated_at=now,
            expires_at=None if memory.has_expired(now) else memory.expires_at,
        )

    async def undo(self, saved: Saved) -> None:
        """Take back what one turn taught or, with no turn, a memory that was added by hand."""
        if saved.turn:
            await undo(self._core, saved)
            return
        async with self._store.change() as change:
            if memory := change.get(Memory, saved.memory):
                revive_predecessors(self._store, change, memory)
                change.delete(memory.id)

    async def delete(self, memory_ids: Collection[str]) -> None:
        async with self._store.change() as change:
            await removal.delete_memories(self._store, change, self._existing(memory_ids))

    def count_live(self, place: Place) -> int:
        """Those within a place that the lists show."""
        now = self._core.now()
        return sum(
            each.state is State.LIVE and place.contains(each.place) and not each.has_expired(now)
            for each in self._store.all(Memory)
        )

    async def clear(self, place: Place) -> None:
        async with self._store.change() as change:
            await removal.clear(self._store, change, place)

    def _listing(self, place: Place, state: State) -> Listing:
        listings = self._store.view(Listings, Memory)
        return listings.around(place.widened(Scope.PERSONAL), state, self._core.now())

    def _searchable_shard(self, shard: Shard) -> SearchableShard:
        records = (entry.record for entry in shard.entries.values())
        return shard.views.get(SearchableShard, lambda: SearchableShard(records))

    def _existing(self, memory_ids: Collection[str]) -> list[Memory]:
        return [memory for memory in map(self.find, memory_ids) if memory]


def _latest_version(change: Change, memory: Memory) -> Memory:
    """Follow `superseded_by` to its end. After a sync it can form a cycle."""
    seen = {memory.id}
    while (later := change.get(Memory, memory.superseded_by)) and later.id not in seen:
        if not privacy.may_combine(later, memory):
            break
        memory = later
        seen.add(later.id)
    return memory
