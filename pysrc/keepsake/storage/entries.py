"""A record with its clocks, and the one rule by which two copies of it merge.

Copies agree whatever order changes come in:

- The user's deletion wins over everything. A timer's wins only over what is still in quarantine.
- Each field keeps its latest write.
- Of levels that were set without knowledge of each other, the higher wins.
"""

from collections.abc import Iterable
from enum import StrEnum
from typing import TypeAlias

from msgspec import Struct, structs

from keepsake.model import privacy, records
from keepsake.model.levels import Level
from keepsake.storage.stamps import first_stamp_at

StoredRecord: TypeAlias = (
    records.Settings
    | records.DeviceSettings
    | records.Organization
    | records.Profile
    | records.Project
    | records.Connection
    | records.Assistant
    | records.Memory
    | records.Convention
    | records.Document
    | records.Content
    | records.Chat
    | records.Message
)

ENTRY_FORMAT = 2
"""Of entries in backups and on the relay. Raise it in any release that adds a field or a value."""

_NEVER = "0000000000000000-0"


class Deleter(StrEnum):
    TIMER = "timer"
    KEEPSAKE = "keepsake"
    """Another record stands for it, or its words were edited away. Its turns are not taken back."""
    USER = "user"


_DELETERS_WEAKEST_FIRST = (Deleter.TIMER, Deleter.KEEPSAKE, None, Deleter.USER)


class Entry(Struct, frozen=True, omit_defaults=True):
    id: str
    clock: str
    """When the record was made or, for a tombstone, deleted."""
    record: StoredRecord | None = None
    edits: dict[str, str] = {}
    """When each field that changed since then was last written."""
    levels: dict[str, Level | None] = {}
    """Each level ever set, by its clock; None once a later write has knowingly replaced it."""
    deleted_by: Deleter | None = None
    """A tombstone of format 1 does not say."""
    purge_due: str = ""
    """For a memory that left quarantine: a tombstone of format 1 is a purge from this stamp on."""
    wordings: tuple[str, ...] = ()
    """For a memory: the stamps of the texts that its text knowingly replaced, oldest first."""
    gateways: tuple[str, ...] = ()
    """The address of each gateway to which any device sent its text; empty if not known."""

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
    after = structs.replace(before, record=record, edits=edits, levels=levels)
    if isinstance(before.record, records.Memory):
        if "text" in changed:
            after = structs.replace(after, wordings=(*before.wordings, before.clock_of("text")))
        if _is_quarantined(before) and not _is_quarantined(after) and before.record.expires_at:
            after = structs.replace(after, purge_due=first_stamp_at(before.record.expires_at))
    return after


def sent_to(entry: Entry, gateways: Iterable[str]) -> Entry:
    return structs.replace(entry, gateways=tuple(sorted({*entry.gateways, *gateways})))


def knew_wording(later: Entry, earlier: Entry) -> bool:
    """Whether a memory's later text was written by someone who had seen the earlier."""
    stamp = earlier.clock_of("text")
    if earlier.wordings:
        return stamp in later.wordings
    # Format 1 kept no list, so its wordings count as following one another.
    return stamp <= min(later.wordings, default=later.clock_of("text"))


def outlives(entry: Entry, tombstone: Entry) -> bool:
    """Whether the tombstone is a purge, made unaware that the user had accepted the memory."""
    if entry.record is None or _is_quarantined(entry):
        return False
    if tombstone.deleted_by is None:
        return "" < entry.purge_due <= tombstone.clock
    return tombstone.deleted_by is Deleter.TIMER


def merge(one: Entry, other: Entry) -> Entry:
    if one == other:
        return one
    gateways = one.gateways + other.gateways
    if one.record is None or other.record is None:
        return sent_to(_after_deletion(one, other), gateways)
    clock = min(one.clock, other.clock)
    values, edits = {}, {}
    for field in one.record.__struct_fields__:
        later = one if one.clock_of(field) >= other.clock_of(field) else other
        values[field] = getattr(later.record, field)
        if later.clock_of(field) != clock:
            edits[field] = later.clock_of(field)
    levels = _merged_marks(_level_marks(one), _level_marks(other))
    if levels:
        values["level"] = privacy.highest(filter(None, levels.values()))
    record = structs.replace(one.record, **values)
    merged = Entry(
        one.id,
        clock,
        record,
        edits,
        levels if len(levels) > 1 else {},
        purge_due=min(filter(None, (one.purge_due, other.purge_due)), default=""),
        wordings=max(one, other, key=lambda entry: entry.clock_of("text")).wordings,
    )
    return sent_to(merged, gateways)


def _after_deletion(one: Entry, other: Entry) -> Entry:
    tombstone = max(
        (entry for entry in (one, other) if entry.record is None),
        key=lambda entry: (_DELETERS_WEAKEST_FIRST.index(entry.deleted_by), entry.clock),
    )
    return next((entry for entry in (one, other) if outlives(entry, tombstone)), tombstone)


def _is_quarantined(entry: Entry) -> bool:
    record = entry.record
    return isinstance(record, records.Memory) and record.state is records.State.QUARANTINED


def _untouched_switches(record: StoredRecord) -> dict[str, str]:
    """The earliest stamp for each switch at its default, so that another device's choice wins."""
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
