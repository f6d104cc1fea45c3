"""Tidying: a preview of what would change, and then the changes that the user let stand."""

from collections.abc import Iterable
from datetime import timedelta

from keepsake.core import Core
from keepsake.learning.admission import absorbed
from keepsake.learning.reconcile import says_more, subject_of
from keepsake.memories.findings import DEFAULT_AGE, Finding, Verdict, families, findings
from keepsake.memories.rewording import rewordings
from keepsake.model import privacy
from keepsake.model.callers import Caller
from keepsake.model.records import Connection, Memory, State
from keepsake.model.scopes import Scope
from keepsake.model.validation import valid_memory_text
from keepsake.pacing import Pace
from keepsake.storage.change import Change


class Tidy:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._store = core.store

    async def preview(
        self, caller: Caller, *, age: timedelta = DEFAULT_AGE, model: Connection | None = None
    ) -> list[Finding]:
        """Changes nothing. From a profile it covers the profile's projects too.

        A `model` is asked to reword the quoted memories that its level may read.
        """
        await self._store.refresh()
        permissions, now = self._core.permissions(caller.situation), self._core.now()
        permissions.require_writes()
        live = [
            memory
            for memory in self._store.all(Memory)
            if privacy.is_recallable(memory) and memory.level in permissions.recalls
        ]
        places = {place for place in {each.place for each in live} if caller.place.overlaps(place)}
        found: list[Finding] = []
        pace = Pace()
        for family in families(each for each in live if each.place in places):
            found += filter(_may_tidy, findings(family, now, age))
            await pace.step()
        if model:
            touched = {each.id for one in found for each in (one.memory, one.survivor) if each}
            others = [each for each in live if each.place in places and each.id not in touched]
            others = [each for each in others if each.place.scope is not Scope.GLOBAL]
            found += await rewordings(self._core, model, others)
        return found

    async def apply(self, caller: Caller, previewed: Iterable[Finding]) -> list[Finding]:
        """Carry out findings and return them, less those whose memories have changed since."""
        async with self._store.change() as change:
            self._core.permissions(caller.situation).require_writes()
            valid = [each for each in previewed if self._is_unchanged(each)]
            for finding in valid:
                if finding.verdict in (Verdict.OLD, Verdict.EXPIRED):
                    change.update(finding.memory, state=State.ARCHIVED)
                elif finding.verdict is Verdict.QUOTED:
                    text, now = valid_memory_text(finding.wording), self._core.now()
                    change.update(
                        finding.memory, text=text, subject=subject_of(text), edited_at=now
                    )
                elif finding.survivor:
                    self._give_way(change, finding, change.update(finding.survivor))
            return valid

    def _is_unchanged(self, finding: Finding) -> bool:
        memories = filter(None, (finding.memory, finding.survivor))
        return all(self._store.get(Memory, memory.id) == memory for memory in memories)

    def _give_way(self, change: Change, finding: Finding, survivor: Memory) -> None:
        """Move a redundant or outdated memory into the survivor's history."""
        if finding.verdict is Verdict.REDUNDANT:
            now = self._core.now()
            change.put(absorbed(survivor, finding.memory, now))
            if says_more(finding.wording, survivor.text):
                change.update(survivor, text=finding.wording, edited_at=now)
        else:
            change.update(survivor, pinned=survivor.pinned or finding.memory.pinned)
        change.update(finding.memory, state=State.SUPERSEDED, superseded_by=survivor.id)


def _may_tidy(finding: Finding) -> bool:
    """A global memory, on which other profiles rely, is only merged or replaced: never archived."""
    return finding.memory.place.scope is not Scope.GLOBAL or finding.survivor is not None
