"""Tells purges from the user's deletions where format 1 recorded neither.

That format's tombstone does not say who made it, nor whether its device knew that the memory had
been accepted. The merge rule settles every case in which either side was written since.
"""

from collections.abc import Container, Iterable
from datetime import timedelta

from msgspec import structs

from keepsake.model.records import Memory, Origin, State
from keepsake.storage.change import Change
from keepsake.storage.entries import Entry
from keepsake.storage.record_store import RecordStore
from keepsake.storage.stamps import device_of, time_of

# Format 1 purged 30 days after an import began, which is a little before its entries were stamped.
_EARLIEST_PURGE = timedelta(days=30, hours=-1)


def undo_purges(
    store: RecordStore,
    change: Change,
    incoming: Iterable[Entry],
    unshared: Container[str],
    *,
    is_complete: bool,
) -> None:
    """Bring back accepted memories that a device of format 1 purged from its quarantine.

    `unshared` are the ids that this device last knew the relay to hold as imported.
    """
    suspects = [
        (accepted, tombstone)
        for entry in incoming
        if (held := store.entry(entry.id))
        for accepted, tombstone in ((held, entry), (entry, held))
        if _may_be_purge(accepted, tombstone) and change.is_deleted(entry.id)
    ]
    # Until the last page, the rest of an import may only be waiting for its tombstones.
    spared = _latest_spared_acceptances(store, change) if suspects and is_complete else {}
    for accepted, tombstone in suspects:
        is_certain = accepted.id in unshared
        if not is_certain and spared.get(_import_of(accepted), "") >= _accepted_at(accepted):
            continue
        change.merge(structs.replace(accepted, purge_due=tombstone.clock))
        memory = change.get(Memory, accepted.id)
        # The user may have meant it, so it is neither lost nor recalled until they say.
        if memory and memory.state is State.LIVE and not is_certain:
            change.update(memory, state=State.AWAITING_APPROVAL)


def _may_be_purge(accepted: Entry, tombstone: Entry) -> bool:
    return (
        tombstone.record is None
        and tombstone.deleted_by is None
        and bool(_accepted_at(accepted))
        and time_of(tombstone.clock) >= time_of(accepted.clock) + _EARLIEST_PURGE
    )


def _latest_spared_acceptances(store: RecordStore, change: Change) -> dict[tuple[str, str], str]:
    """For each import, when the last of its surviving memories was accepted.

    A purge deletes all that it has not seen accepted, whereas a user deletes only some.
    """
    entries = (store.entry(memory.id) for memory in change.all(Memory))
    accepted = sorted((each for each in entries if each and _accepted_at(each)), key=_accepted_at)
    return {_import_of(each): _accepted_at(each) for each in accepted}


def _accepted_at(entry: Entry) -> str:
    """The stamp at which format 1 accepted an imported memory, or empty."""
    memory = entry.record
    if not isinstance(memory, Memory) or entry.purge_due:
        return ""
    is_released = memory.source.origin is Origin.IMPORT and memory.state is not State.QUARANTINED
    return entry.edits.get("expires_at", "") if is_released else ""


def _import_of(entry: Entry) -> tuple[str, str]:
    name = entry.record.source.name if isinstance(entry.record, Memory) else ""
    return device_of(entry.clock), name
