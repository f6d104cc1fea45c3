"""The latest changes in a shard. Kept outside it, they tell if a copy can replace it once lost."""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from keepsake.memory.records import DeviceSettings
from keepsake.vault.entries import Entry
from keepsake.vault.shard import Shard

# These change without the user deciding anything, so an older value is as good.
_BOOKKEEPING = frozenset({"backed_up_at", "backup_postponed_until", "updated_at", "unlearned_from"})


class Recency(Struct, frozen=True, array_like=True):
    changed: str = ""
    """The stamp of the latest change."""
    revised: str = ""
    """That of the latest edit or deletion. A copy without it may hold what was taken back."""


UNKNOWN = Recency("~", "~")
"""Sorts after every stamp, and is found in no copy."""


def recency_of(shard: Shard) -> Recency:
    entries = [e for e in shard.entries.values() if not isinstance(e.record, DeviceSettings)]
    revised = max(_revisions(entries), default="")
    return Recency(max([revised, *(entry.clock for entry in entries)]), revised)


def stamps_in(entries: Iterable[Entry]) -> set[str]:
    return {stamp for entry in entries for stamp in (entry.clock, *entry.edits.values())}


def _revisions(entries: Iterable[Entry]) -> Iterator[str]:
    for entry in entries:
        if entry.record is None:
            yield entry.clock
        for field, stamp in entry.edits.items():
            if field not in _BOOKKEEPING and stamp > entry.clock:
                yield stamp
