"""The latest changes in a shard. Kept outside it, they tell if a copy can replace it once lost."""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from keepsake.memory.records import DeviceSettings, Message
from keepsake.vault.entries import Entry
from keepsake.vault.shard import Shard

# An older value of these sends nothing more than the newer.
_BOOKKEEPING = frozenset(
    {"backed_up_at", "backup_postponed_until", "updated_at", "unlearned_from", "traced"}
)
# Every reply is stored again once it has arrived. An edit by the user also sets `edited_at`.
_STREAMED = _BOOKKEEPING | {"text", "outcome", "error", "receipt", "answers", "trace"}


class Recency(Struct, frozen=True, array_like=True):
    changed: str = ""
    """The stamp of the latest change."""
    revised: str = ""
    """That of the latest edit or deletion. A copy without it may hold what was taken back."""


UNKNOWN = Recency("~", "~")
"""Of a row that was damaged in format 1. It sorts after every stamp, and is found in no copy."""
OUTDATED = Recency("~~", "~~")
"""Of a damaged row from which something has been taken back since."""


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
        harmless = _STREAMED if isinstance(entry.record, Message) else _BOOKKEEPING
        for field, stamp in entry.edits.items():
            if field not in harmless and stamp > entry.clock:
                yield stamp
