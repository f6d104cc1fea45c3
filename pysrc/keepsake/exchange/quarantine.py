"""Memories that came from a file, which do nothing until the user accepts them."""

import asyncio
import math
from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import timedelta

from msgspec import structs

from keepsake.core import Core
from keepsake.errors import VaultError
from keepsake.learning.admission import Admission
from keepsake.learning.reconcile import subject_of
from keepsake.learning.settling import Settling
from keepsake.model import privacy
from keepsake.model.records import Convention, Memory, Project, Proposal, State, Topic, new_id
from keepsake.model.scopes import Place, Scope
from keepsake.pacing import OnProgress, Pace
from keepsake.storage import removal
from keepsake.storage.change import Change
from keepsake.storage.entries import Deleter
from keepsake.storage.groupings import by_state_unless_live
from keepsake.storage.places import Places

_PURGE_INTERVAL_SECONDS = 60


class Quarantine:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._store = core.store
        self._places = Places(core.store)

    def waiting(self, place: Place) -> list[Memory]:
        """What was imported anywhere in this profile, in order. A history goes with its memory."""
        now = self._core.now()
        return [
            memory
            for memory in self._quarantined()
            if memory.place.profile == place.profile and not memory.has_expired(now)
        ]

    def by_subject(self, place: Place) -> dict[Topic | None, list[Memory]]:
        """`waiting`, with the most important subject first, and the same within each."""
        groups: dict[Topic | None, list[Memory]] = {}
        for memory in sorted(self.waiting(place), key=_weight, reverse=True):
            groups.setdefault(memory.topic, []).append(memory)
        return dict(sorted(groups.items(), key=lambda group: _subject_weight(*group), reverse=True))

    def days_left(self, memory: Memory) -> int:
        now = self._core.now()
        return math.ceil(((memory.expires_at or now) - now) / timedelta(days=1))

    async def accept(
        self,
        memory_ids: Collection[str],
        *,
        scope: Scope | None = None,
        on_progress: OnProgress | None = None,
    ) -> int:
        """Admit memories in one commit, with this scope or else the proposed one. Says how many."""
        async with self._store.sealed.exclusive():
            await self._store.refresh()
            privacy.require_workspace_memory(self._core.settings)
            now = self._core.now()
            held = [each for each in self._held(memory_ids) if not each.has_expired(now)]
            # Oldest first, as they were said, so that the later of two statements stands.
            held.sort(key=lambda each: each.last_said_at)
            homes = [await self._home(memory, scope) for memory in held]
            async with self._store.change() as change:
                admission = Admission(self._core, change, expected=len(held))
                pace = Pace(on_progress)
                for done, (memory, home) in enumerate(zip(held, homes, strict=True)):
                    self._release(change, admission, memory, home)
                    await pace.step(done / len(held))
        accepted = {each.id for each in held}
        if others := {each.id for each in self._store.all(Memory)} - accepted:
            settling = Settling(self._core)
            # Only so many of one arrival are judged, but each that was said to replace one must be.
            for memory in (each for each in held if others.intersection(each.conflicts_with)):
                await settling.settle([memory.id], others)
                accepted.remove(memory.id)
            await settling.settle(accepted, others)
        return len(held)

    async def reject(self, memory_ids: Collection[str]) -> int:
        async with self._store.change() as change:
            held = self._held(memory_ids)
            await removal.delete_memories(self._store, change, held)
        return len(held)

    async def purge(self) -> None:
        """Delete what has waited too long."""
        now = self._core.now()
        due = [each for each in self._quarantined() if each.has_expired(now)]
        # A full disk must not keep the vault shut. What is due cannot be accepted meanwhile.
        with suppress(VaultError):
            if due:
                await self._drop([each.id for each in due])

    async def keep_purging(self) -> None:
        while True:
            await asyncio.sleep(_PURGE_INTERVAL_SECONDS)
            await self.purge()

    async def _drop(self, memory_ids: Collection[str]) -> None:
        """Delete expired memories. Unlike a rejection, this does not take back their turns.

        If another device has accepted one meanwhile, that wins.
        """
        async with self._store.change() as change:
            for memory in removal.with_history(self._store, self._held(memory_ids)):
                change.delete(memory.id, by=Deleter.TIMER)

    def _quarantined(self) -> list[Memory]:
        held = self._store.grouped(by_state_unless_live, Memory)[State.QUARANTINED]
        return [each for each in held if not each.superseded_by]

    def _held(self, memory_ids: Collection[str]) -> list[Memory]:
        wanted = set(memory_ids)
        return [each for each in self._quarantined() if each.id in wanted]

    async def _home(self, memory: Memory, scope: Scope | None) -> Place:
        """A project-bound memory joins the project it was imported in, or else the one it names."""
        proposal = _proposal(memory)
        scope = scope or proposal.scope
        if scope is Scope.PROJECT and not memory.place.project and proposal.project:
            names = [*(each.name for each in self._places.path(memory.place)), proposal.project]
            project = self._places.find(names)
            exists = self._store.get(Project, project.project)
            return project if exists else await self._places.ensure(names)
        return memory.place.widened(scope)

    def _release(self, change: Change, admission: Admission, memory: Memory, home: Place) -> None:
        proposal = _proposal(memory)
        if pattern := proposal.pattern:
            change.delete(memory.id)
            change.put(
                Convention(
                    id=new_id(),
                    text=memory.text,
                    topic=pattern.topic,
                    level=memory.level,
                    place=home,
                    signals=pattern.signals,
                    state=State.AWAITING_APPROVAL
                    if proposal.state is State.AWAITING_APPROVAL
                    else State.LIVE,
                    ignored=pattern.ignored,
                )
            )
            return
        released = _released(memory, home, proposal.state)
        if proposal.state is State.LIVE:
            kept = admission.admit(released).memory
        else:
            kept = change.put(released)
        for earlier in removal.with_history(self._store, [memory])[1:]:
            change.put(_released(earlier, home, State.SUPERSEDED))
            if earlier.superseded_by == memory.id:
                change.update(earlier, superseded_by=kept.id)


def _weight(memory: Memory) -> tuple[int, int]:
    return memory.importance, len(memory.repeats)


def _subject_weight(topic: Topic | None, memories: Sequence[Memory]) -> tuple[bool, int, float]:
    """Sorts subjects by their memories' importance. Memories without a topic come last."""
    importances = [each.importance for each in memories]
    return topic is not None, max(importances), sum(importances) / len(importances)


def _proposal(memory: Memory) -> Proposal:
    return memory.proposal or Proposal(memory.place.scope)


def _released(memory: Memory, home: Place, state: State) -> Memory:
    return structs.replace(
        memory,
        place=home,
        state=state,
        subject=subject_of(memory.text),
        expires_at=_proposal(memory).expires_at,
        proposal=None,
    )
