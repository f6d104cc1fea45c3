"""The user at one place, as in a terminal. Nothing above their ceiling is shown or touched."""

from collections.abc import Iterable, Sequence
from typing import IO, TypeAlias, TypeVar

from keepsake.errors import InvalidInputError, NotFoundError, PrivacyError
from keepsake.learning.admission import Admitted
from keepsake.library.exporting import Export, Selection
from keepsake.library.vault import Vault
from keepsake.library.visit import Address, Visit
from keepsake.model.levels import Level
from keepsake.model.privacy import Situation
from keepsake.model.records import Category, Convention, Document, Memory, State
from keepsake.model.scopes import Scope
from keepsake.pacing import OnProgress

Reviewable: TypeAlias = Memory | Convention
RecordT = TypeVar("RecordT", bound=Reviewable)

_SHORTEST_ID = 4


class OwnerMemory(Visit):
    def __init__(self, vault: Vault, address: Address, ceiling: Level = Level.ENCRYPTED) -> None:
        super().__init__(vault, address, Situation(Level.ENCRYPTED, ceiling=ceiling))
        self.ceiling = ceiling

    def require_level(self, level: Level) -> None:
        """Writing above the ceiling could replace what is there, or reveal it as a repeat."""
        if level > self.ceiling:
            raise PrivacyError(
                f"This unlock reaches only up to {self.ceiling.label}. Use the passphrase."
            )

    async def remember(
        self,
        text: str,
        *,
        level: Level,
        scope: Scope,
        importance: int,
        category: Category,
        pinned: bool,
    ) -> Admitted:
        self.require_level(level)
        place = (await self.writer(scope)).place
        admitted = await self.vault.memories.add(
            text, place=place, level=level, importance=importance, category=category, pinned=pinned
        )
        await self.vault.backfill.fill_fresh_facts()
        return admitted

    async def memories(
        self, state: State = State.LIVE, *, everywhere: bool = False
    ) -> list[Memory]:
        """Newest first. `everywhere` adds the profile's other projects."""
        place = (await self.caller()).place
        nearby = self._within_ceiling(self.vault.memories.around(place, state))
        seen = {each for each in {memory.place for memory in nearby} if place.sees(each)}
        return nearby if everywhere else [each for each in nearby if each.place in seen]

    async def find(self, ids: Sequence[str]) -> list[Memory]:
        """Memories of this profile, live or not, by their ids or the beginnings of them."""
        states = (State.LIVE, State.ARCHIVED, State.SUPERSEDED)
        lists = [await self.memories(state, everywhere=True) for state in states]
        return picked([memory for each in lists for memory in each], ids)

    async def export(self, *, documents: bool, conversations: bool) -> Export:
        place = (await self.caller()).place
        selection = Selection(
            place, highest_level=self.ceiling, documents=documents, conversations=conversations
        )
        return await self.vault.exports.gather(selection)

    async def import_document(
        self, name: str, stream: IO[bytes], *, level: Level, replace: bool, on_progress: OnProgress
    ) -> Document:
        place, documents = (await self.writer()).place, self.vault.documents
        self.require_level(level)
        return await documents.add(
            name,
            stream.read(),
            place=place,
            level=level,
            replace=replace,
            ceiling=self.ceiling,
            on_progress=on_progress,
        )

    async def waiting(self) -> list[Reviewable]:
        """What awaits approval in this profile, and then what is in quarantine."""
        place = (await self.caller()).place
        profile = place.widened(Scope.PERSONAL)
        conventions = [
            each
            for each in self._store.all(Convention)
            if each.state is State.AWAITING_APPROVAL and profile.contains(each.place)
        ]
        memories = self.vault.memories.around(place, State.AWAITING_APPROVAL)
        records: list[Reviewable] = [*conventions, *memories, *self.vault.quarantine.waiting(place)]
        return self._within_ceiling(records)

    async def accept(self, waiting: Sequence[Reviewable], on_progress: OnProgress) -> None:
        await self._review_conventions(waiting, accepted=True)
        await self.vault.memories.approve(_ids(waiting, State.AWAITING_APPROVAL))
        await self.vault.quarantine.accept(
            _ids(waiting, State.QUARANTINED), on_progress=on_progress
        )

    async def reject(self, waiting: Sequence[Reviewable]) -> None:
        await self._review_conventions(waiting, accepted=False)
        await self.vault.memories.delete(_ids(waiting, State.AWAITING_APPROVAL))
        await self.vault.quarantine.reject(_ids(waiting, State.QUARANTINED))

    async def _review_conventions(self, waiting: Sequence[Reviewable], *, accepted: bool) -> None:
        for each in waiting:
            if isinstance(each, Convention):
                await self.vault.conventions.review(each.id, accepted=accepted)

    def _within_ceiling(self, records: Iterable[RecordT]) -> list[RecordT]:
        levels = {level for level in Level if level <= self.ceiling}
        return [each for each in records if each.level in levels]


def picked(records: Sequence[RecordT], ids: Sequence[str]) -> list[RecordT]:
    """The records with these ids. The beginning of an id will do, if no other starts so."""
    by_id = {record.id: record for record in records}
    chosen = {}
    for typed in (each.strip().lower() for each in ids):
        fitting = [typed] if typed in by_id else [each for each in by_id if each.startswith(typed)]
        if len(typed) < _SHORTEST_ID or len(fitting) > 1:
            raise InvalidInputError("That is too little of an id. Give more of it.")
        if not fitting:
            raise NotFoundError("Nothing here has that id. Take one from the list.")
        chosen[fitting[0]] = by_id[fitting[0]]
    return list(chosen.values())


def _ids(waiting: Sequence[Reviewable], state: State) -> list[str]:
    return [each.id for each in waiting if isinstance(each, Memory) and each.state is state]
