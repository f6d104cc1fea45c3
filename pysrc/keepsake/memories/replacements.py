"""What an addition by hand replaced, and undoing that."""

from collections.abc import Iterable, Sequence

from keepsake.core import Core
from keepsake.learning.admission import AdmissionResult, Admitted
from keepsake.model.records import Memory, State
from keepsake.storage.groupings import by_successor
from keepsake.storage.quoted_context import drop_remainders


class Replacements:
    def __init__(self, core: Core) -> None:
        self._store = core.store

    def made_by(self, admitted: Iterable[Admitted]) -> list[Memory]:
        """What memories that were just added took the place of. A repeat's history is older."""
        added = [each.memory for each in admitted if each.result is AdmissionResult.ADDED]
        return [old for memory in added for old in self._predecessors(memory)]

    async def undo(self, memory_ids: Sequence[str]) -> None:
        """Remove memories that were added by hand, and put what they replaced in their place."""
        for memory_id in memory_ids:
            async with self._store.change() as change:
                if memory := change.get(Memory, memory_id):
                    state = State.SUPERSEDED if memory.superseded_by else State.LIVE
                    for old in self._predecessors(memory):
                        change.update(old, state=state, superseded_by=memory.superseded_by)
                        drop_remainders(change, old)
                    change.delete(memory.id)

    def _predecessors(self, memory: Memory) -> list[Memory]:
        return list(self._store.grouped(by_successor, Memory)[memory.id])
