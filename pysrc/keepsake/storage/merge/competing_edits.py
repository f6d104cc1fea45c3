"""Keeps the wording that loses when two devices reword one memory while apart.

It becomes a memory in the winner's history. Every device that sees both wordings makes the same
entry for it, so it is kept once.
"""

import hashlib
from collections.abc import Iterable

from keepsake.model.records import ID_LENGTH, Memory, Source, State, owner_of
from keepsake.model.scopes import Place, Scope
from keepsake.storage.change import Change
from keepsake.storage.entries import Entry, knew_wording
from keepsake.storage.record_store import RecordStore
from keepsake.storage.stamps import time_of

_UNACKNOWLEDGED = "unacknowledged"
_COPIED_FIELDS = ("level", "place", "category", "importance", "expires_at")


class CompetingEdits:
    """The losing wordings that the user has not yet acknowledged."""

    def __init__(self, store: RecordStore) -> None:
        self._store = store

    def pending(self, place: Place | None = None) -> list[tuple[Memory, Memory]]:
        """Each memory with the wording that it won against; if given a place, in its profile."""
        profile = place and place.widened(Scope.PERSONAL)
        return [
            (winner, loser)
            for loser in self._store.grouped(_if_unacknowledged, Memory)[_UNACKNOWLEDGED]
            if (winner := self._store.get(Memory, loser.superseded_by))
            and (profile is None or profile.overlaps(winner.place))
        ]

    async def acknowledge(self, loser_id: str) -> None:
        await self._store.update(Memory, loser_id, acknowledged=True)


def keep_losing_wordings(store: RecordStore, change: Change, incoming: Iterable[Entry]) -> None:
    for entry in incoming:
        held = None if owner_of(entry.id) else store.entry(entry.id)
        merged = change.entry(entry.id)
        if held is None or merged is None or not isinstance(merged.record, Memory):
            continue
        loser, winner = sorted((held, entry), key=lambda each: each.clock_of("text"))
        lost = loser.record
        if not isinstance(lost, Memory) or lost.text == merged.record.text:
            continue
        if not knew_wording(winner, loser):
            change.merge(_as_history(merged, merged.record, lost.text, loser.clock_of("text")))


def follow_winners(change: Change) -> None:
    """Delete or move each losing wording along with its memory. Another device may not have."""
    for loser in filter(_is_in_winners_history, change.all(Memory)):
        if winner := change.get(Memory, loser.competed_with):
            change.update(loser, level=winner.level, place=winner.place)
        elif change.is_deleted(loser.competed_with or ""):
            change.delete(loser.id)


def _as_history(entry: Entry, memory: Memory, text: str, stamp: str) -> Entry:
    """A losing wording as an entry in the memory's history, identical on every device."""
    record = Memory(
        id=hashlib.sha256(f"wording:{memory.id}:{stamp}".encode()).hexdigest()[:ID_LENGTH],
        text=text,
        source=Source(memory.source.origin),
        said_at=time_of(stamp),
        state=State.SUPERSEDED,
        superseded_by=memory.id,
        competed_with=memory.id,
        **{name: getattr(memory, name) for name in _COPIED_FIELDS},
    )
    edits = {name: entry.edits[name] for name in _COPIED_FIELDS if name in entry.edits}
    return Entry(record.id, entry.clock, record, edits, entry.levels)


def _is_in_winners_history(memory: Memory) -> bool:
    return memory.competed_with is not None and memory.competed_with == memory.superseded_by


def _if_unacknowledged(memory: Memory) -> list[str]:
    return [_UNACKNOWLEDGED] if _is_in_winners_history(memory) and not memory.acknowledged else []
