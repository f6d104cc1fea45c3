"""Pairs of memories of which the judge could not tell whether the newer replaces the older."""

from typing import NamedTuple

from keepsake.core import Core
from keepsake.model import privacy
from keepsake.model.records import Memory, State
from keepsake.model.scopes import Place, Scope

_LINKED = "linked"


class Conflict(NamedTuple):
    newer: Memory
    older: Memory


class Conflicts:
    def __init__(self, core: Core) -> None:
        self._store = core.store

    def pending(self, place: Place) -> list[Conflict]:
        """Those of a profile that the user has yet to answer, latest first."""
        profile = place.widened(Scope.PERSONAL)
        found = [
            Conflict(newer, older)
            for newer in self._store.grouped(_if_linked, Memory)[_LINKED]
            for older_id in newer.conflicts_with
            if (older := self._store.get(Memory, older_id))
            and older.state is State.LIVE
            and privacy.may_combine(newer, older)
            and profile.overlaps(newer.place)
        ]
        return sorted(found, key=lambda each: each.newer.said_at, reverse=True)

    async def answer(self, newer_id: str, older_id: str, *, true_id: str | None) -> None:
        """The one that is not true goes into the other's history. With None, both stay."""
        async with self._store.change() as change:
            newer, older = (self._store.require(Memory, each) for each in (newer_id, older_id))
            if older_id not in newer.conflicts_with:
                return
            others = tuple(each for each in newer.conflicts_with if each != older_id)
            change.update(newer, conflicts_with=others)
            is_open = newer.state is older.state is State.LIVE and privacy.may_combine(newer, older)
            if true_id and is_open:
                kept, outdated = (newer, older) if true_id == newer_id else (older, newer)
                change.update(outdated, state=State.SUPERSEDED, superseded_by=kept.id)


def _if_linked(memory: Memory) -> list[str]:
    return [_LINKED] if memory.conflicts_with and memory.state is State.LIVE else []
