"""What damaged rows held, and what may be trusted of a copy that comes in their place."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from enum import StrEnum

from keepsake.model.records import (
    Assistant,
    Chat,
    Content,
    Convention,
    DeviceSettings,
    Document,
    Memory,
    Message,
    Settings,
    State,
)
from keepsake.storage.change import Change
from keepsake.storage.entries import Entry
from keepsake.storage.key_file import Damage
from keepsake.storage.recency import stamps_in
from keepsake.storage.record_store import RecordStore
from keepsake.storage.rows import SYNC_LINK, row_id
from keepsake.storage.shard import (
    ATTACHMENTS,
    CATALOG,
    MAX_ENTRIES,
    MEMORIES,
    partition_for,
    partition_of,
)


class DamagedPart(StrEnum):
    MEMORIES = "memories"
    CATALOG = "catalog"
    DOCUMENT = "document"
    CHAT = "chat"
    PAIRING = "pairing"
    LOCAL = "local"
    UNLISTED = "unlisted"


_DESCRIPTIONS = {
    DamagedPart.MEMORIES: f"A block of up to {MAX_ENTRIES} memories",
    DamagedPart.CATALOG: "Some settings, places, connections, conventions, and chat and file names",
    DamagedPart.DOCUMENT: "The text of the document “{name}”",
    DamagedPart.CHAT: "Turns of the chat “{name}”",
    DamagedPart.PAIRING: "This device's sync keys (pair it again)",
    DamagedPart.LOCAL: "Something kept only on this device, such as a draft or sync's progress",
    DamagedPart.UNLISTED: "A chat or document whose name is lost too",
}


@dataclass(frozen=True)
class DamageReport:
    """One damaged row, for the owner only: it can name a chat or a document of any level."""

    row: str
    part: DamagedPart
    name: str = ""

    def __str__(self) -> str:
        return _DESCRIPTIONS[self.part].format(name=self.name)


def report_of(store: RecordStore, damage: Damage) -> DamageReport:
    row, partition = damage.name, partition_of(damage.name)
    if partition == ATTACHMENTS:
        return DamageReport(row, DamagedPart.PAIRING if row == SYNC_LINK else DamagedPart.LOCAL)
    if partition in (CATALOG, MEMORIES):
        return DamageReport(row, DamagedPart(partition))
    if document := store.get(Document, partition):
        return DamageReport(row, DamagedPart.DOCUMENT, document.name)
    if chat := store.get(Chat, partition):
        return DamageReport(row, DamagedPart.CHAT, chat.title)
    return DamageReport(row, DamagedPart.UNLISTED)


def damaged_partitions(store: RecordStore) -> set[str]:
    return {partition_of(each.name) for each in store.damaged} - {ATTACHMENTS}


def entries_near_damage(store: RecordStore) -> list[Entry]:
    """The entries of every partition into which a repair can write."""
    partitions = damaged_partitions(store) | {CATALOG, MEMORIES}
    return [entry for partition in partitions for entry in store.entries(partition)]


def resolve(
    store: RecordStore,
    change: Change,
    device_settings: DeviceSettings,
    returned: Collection[Entry],
    *,
    source: Iterable[Entry] = (),
    whole_rows: Collection[str] = (),
) -> None:
    """Resolve the damage that a copy repairs, and withhold its records that may be out of date.

    A copy that lacks a row's last edit or deletion may hold what the user has since taken back.
    `whole_rows` are those of which the copy is known to hold everything.
    """
    present = [*entries_near_damage(store), *returned, *source]
    if CATALOG in damaged_partitions(store):
        # No copy holds this device's own settings, so the cautious defaults in use are stored.
        change.put(device_settings)
    stamps = stamps_in(present) | {""}
    # A document's text never changes, so any copy of it is whole. A collection's does.
    contents = (each.record for each in present if isinstance(each.record, Content))
    whole = {partition_of(each.id) for each in contents if each.file is None}
    for damage in store.damaged:
        partition, recency = partition_of(damage.name), damage.recency
        if partition == ATTACHMENTS:
            continue
        is_vouched_for = row_id(damage.salt) in whole_rows and not recency.is_outdated
        if is_vouched_for or partition in whole or {recency.changed, recency.revised} <= stamps:
            change.resolved.add(damage)
        elif recency.revised not in stamps:
            for entry in returned:
                if (
                    partition_for(entry.id, entry.record) == partition
                    and entry.clock < recency.revised
                ):
                    _withhold(change, entry)


def _withhold(change: Change, entry: Entry) -> None:
    match entry.record and change.get(type(entry.record), entry.id):
        case Memory(state=State.LIVE) | Convention(state=State.LIVE) as record:
            change.update(record, state=State.AWAITING_APPROVAL)
        case Document() as document:
            change.update(document, paused=True)
        case Message() as turn:
            change.update(turn, searchable=False, taken_back=("",))
        case Assistant() as assistant:
            change.update(assistant, paused=True, trusted=False)
        case Settings() as settings:
            change.update(settings, workspace_memory=False, require_approval=True, tier_aware=True)
