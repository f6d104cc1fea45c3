"""Accepting or rejecting what awaits the user: proposals, and imports in quarantine."""

from collections.abc import Sequence
from itertools import chain
from typing import TypeAlias

from keepsake.library.scoped import ScopedMemory
from keepsake.library.services import Services
from keepsake.model.records import Convention, Memory, State
from keepsake.model.scopes import Scope
from keepsake.pacing import OnProgress

Reviewable: TypeAlias = Memory | Convention


class ReviewQueue:
    def __init__(self, vault: Services, memory: ScopedMemory) -> None:
        self._vault = vault
        self._memory = memory

    async def waiting(self) -> list[Reviewable]:
        """What awaits approval in this profile, and then what is in quarantine."""
        place = (await self._memory.for_reading()).place
        profile = place.widened(Scope.PERSONAL)
        conventions = [
            each
            for each in self._vault.core.store.all(Convention)
            if each.state is State.AWAITING_APPROVAL and profile.contains(each.place)
        ]
        memories = self._vault.memories.around(place, State.AWAITING_APPROVAL)
        records: list[Reviewable] = [
            *conventions,
            *memories,
            *chain.from_iterable(self._vault.quarantine.by_subject(place).values()),
        ]
        levels = self._memory.levels
        return [each for each in records if each.level in levels]

    async def accept(self, waiting: Sequence[Reviewable], on_progress: OnProgress) -> None:
        await self._review_conventions(waiting, accepted=True)
        await self._memory.approve(_ids(waiting, State.AWAITING_APPROVAL))
        await self._vault.quarantine.accept(
            _ids(waiting, State.QUARANTINED), on_progress=on_progress
        )

    async def reject(self, waiting: Sequence[Reviewable]) -> None:
        await self._review_conventions(waiting, accepted=False)
        await self._memory.delete(_ids(waiting, State.AWAITING_APPROVAL))
        await self._vault.quarantine.reject(_ids(waiting, State.QUARANTINED))

    async def _review_conventions(self, waiting: Sequence[Reviewable], *, accepted: bool) -> None:
        for each in waiting:
            if isinstance(each, Convention):
                await self._vault.conventions.review(each.id, accepted=accepted)


def _ids(waiting: Sequence[Reviewable], state: State) -> list[str]:
    return [each.id for each in waiting if isinstance(each, Memory) and each.state is state]
