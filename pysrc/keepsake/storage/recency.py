"""The stamps of a shard's latest changes. If it is lost, they show whether a copy is current."""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from keepsake.model.lineage import is_on_hold
from keepsake.model.records import Convention, DeviceSettings, Memory, Message
from keepsake.storage.entries import Entry
from keepsake.storage.shard import Shard

# Bringing back an older value of these fields discloses nothing.
_BOOKKEEPING = frozenset(
    {"backed_up_at", "backup_postponed_until", "updated_at", "unlearned_from", "traced"}
    | {"topic", "category"}
)
# Every reply is stored again once it has arrived. An edit by the user also sets `edited_at`.
_STREAMED = _BOOKKEEPING | {"text", "outcome", "error", "receipt", "answers", "trace", "is_cut"}
_QUOTING = (Memory, Convention)
_OUTDATED = "~~"


class Recency(Struct, frozen=True, array_like=True):
    changed: str = ""
    """The stamp of the latest change."""
    revised: str = ""
    """That of the latest edit or deletion. A copy without it may hold what was taken back."""
    guarded: tuple[str, ...] = ()
    """The turns that its records withhold from some callers. They stay withheld if it is lost."""

    def outdated(self) -> "Recency":
        """The recency of a damaged row from which something has been taken back since."""
        return Recency(_OUTDATED, _OUTDATED, self.guarded)

    @property
    def is_outdated(self) -> bool:
        return self.revised == _OUTDATED


UNKNOWN = Recency("~", "~")
"""Of a row that was damaged in format 1. It sorts after every stamp, and is found in no copy."""


def recency_of(shard: Shard) -> Recency:
    entries = [e for e in shard.entries.values() if not isinstance(e.record, DeviceSettings)]
    edited = [e for e in entries if e.edits or e.record is None]
    revised = max(_revisions(edited), default="")
    changed = max([revised, *[entry.clock for entry in entries]])
    return Recency(changed, revised, tuple(sorted(set(_guarded_turns(entries)))))


def stamps_in(entries: Iterable[Entry]) -> set[str]:
    return {stamp for entry in entries for stamp in (entry.clock, *entry.edits.values())}


def _revisions(entries: Iterable[Entry]) -> Iterator[str]:
    for entry in entries:
        if entry.record is None:
            yield entry.clock
        harmless = _STREAMED if isinstance(entry.record, Message) else _BOOKKEEPING
        for field, stamp in entry.edits.items():
            if field not in harmless and stamp > entry.clock:
                yield stamp


def _guarded_turns(entries: Iterable[Entry]) -> Iterator[str]:
    for entry in entries:
        record = entry.record
        if isinstance(record, _QUOTING) and (
            is_on_hold(record) or "level" in entry.edits or entry.levels
        ):
            yield from record.turns
