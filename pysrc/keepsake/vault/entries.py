"""A record with its clocks, and the one rule by which two copies of it merge.

`merge` is commutative, associative and idempotent, so copies agree whatever order changes come in:

- A deletion wins over everything.
- Each field keeps its latest write.
- Of levels that were set without knowledge of each other, the higher wins.
"""

from typing import TypeAlias

from msgspec import Struct, structs

from keepsake.memory import records
from keepsake.memory.levels import Level

StoredRecord: TypeAlias = (
    records.Settings
    | records.DeviceSettings
    | records.Organization
    | records.Profile
    | records.Project
    | records.Connection
    | records.Memory
    | records.Convention
    | records.Document
    | records.Content
    | records.Chat
    | records.Message
)

_NEVER = "0000000000000000-0"


class Entry(Struct, frozen=True, omit_defaults=True):
    id: str
    clock: str
    """When the record was made or, for a tombstone, deleted."""
    record: StoredRecord | None = None
    edits: dict[str, str] = {}
    """When each field that changed since then was last written."""
    levels: dict[str, Level | None] = {}
    """Each level ever set, by its clock; None once a later write has knowingly replaced it."""

    def clock_of(self, field: str) -> str:
        return self.edits.get(field, self.clock)

    @property
    def latest_clock(self) -> str:
        return max(self.clock, *self.edits.values()) if self.edits else self.clock


def written(before: Entry | None, record: StoredRecord, stamp: str) -> Entry:
    """The entry after writing `record` over `before`."""
    if before is None:
        return Entry(record.id, stamp, record, _untouched_switches(record))
    if before.record is None:
        return before
    changed = [
        field
        for field in record.__struct_fields__
        if getattr(record, field) != getattr(before.record, field)
    ]
    levels = before.levels
    if "level" in changed:
        levels = dict.fromkeys(_level_marks(before)) | {stamp: _level_of(record)}
    edits = before.edits | dict.fromkeys(changed, stamp)
    return Entry(record.id, before.clock, record, edits, levels)


def merge(one: Entry, other: Entry) -> Entry:
    if one == other:
        return one
    if one.record is None or other.record is None:
        tombstones = [entry for entry in (one, other) if entry.record is None]
        return max(tombstones, key=lambda entry: entry.clock)
    clock = min(one.clock, other.clock)
    values, edits = {}, {}
    for field in one.record.__struct_fields__:
        later = one if one.clock_of(field) >= other.clock_of(field) else other
        values[field] = getattr(later.record, field)
        if later.clock_of(field) != clock:
            edits[field] = later.clock_of(field)
    levels = _merged_marks(_level_marks(one), _level_marks(other))
    if levels:
        values["level"] = max(filter(None, levels.values()))
    record = structs.replace(one.record, **values)
    return Entry(one.id, clock, record, edits, levels if len(levels) > 1 else {})


def _untouched_switches(record: StoredRecord) -> dict[str, str]:
    """Every vault makes its own settings, and a default must not outvote another's choice."""
    if not isinstance(record, records.Settings):
        return {}
    defaults = structs.asdict(records.Settings())
    return {field: _NEVER for field, value in defaults.items() if getattr(record, field) == value}


def _level_of(record: StoredRecord | None) -> Level | None:
    return getattr(record, "level", None)


def _level_marks(entry: Entry) -> dict[str, Level | None]:
    level = _level_of(entry.record)
    return entry.levels or ({entry.clock: level} if level else {})


def _merged_marks(
    one: dict[str, Level | None], other: dict[str, Level | None]
) -> dict[str, Level | None]:
    replaced = [clock for marks in (one, other) for clock, level in marks.items() if level is None]
    return one | other | dict.fromkeys(replaced)
