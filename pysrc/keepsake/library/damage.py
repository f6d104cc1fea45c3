"""What damaged rows held, and what may be trusted of a copy that comes in their place."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from enum import StrEnum

from keepsake.library.core import Core
from keepsake.memory.records import (
    Chat,
    Content,
    Convention,
    Document,
    Memory,
    Message,
    Settings,
    State,
)
from keepsake.vault.change import Change
from keepsake.vault.entries import Entry
from keepsake.vault.key_file import Damage
from keepsake.vault.ledger import Ledger
from keepsake.vault.recency import stamps_in
from keepsake.vault.rows import SYNC_LINK, row_id
from keepsake.vault.shard import ATTACHMENTS, CATALOG, MAX_ENTRIES, MEMORIES, shelf_for, shelf_of


class Part(StrEnum):
    MEMORIES = "memories"
    CATALOG = "catalog"
    DOCUMENT = "document"
    CHAT = "chat"
    PAIRING = "pairing"
    LOCAL = "local"
    UNLISTED = "unlisted"


_DESCRIPTIONS = {
    Part.MEMORIES: f"A block of up to {MAX_ENTRIES} memories",
    Part.CATALOG: "Some settings, places, connections, conventions, and names of chats and files",
    Part.DOCUMENT: "The text of the document “{name}”",
    Part.CHAT: "Turns of the chat “{name}”",
    Part.PAIRING: "This device's sync keys (pair it again)",
    Part.LOCAL: "Something kept only on this device, such as a draft or sync's progress",
    Part.UNLISTED: "A chat or document whose name is lost too",
}


@dataclass(frozen=True)
class Finding:
    """One damaged row, for the owner's eyes: it can name a chat or a document of any level."""

    row: str
    part: Part
    name: str = ""

    def __str__(self) -> str:
        return _DESCRIPTIONS[self.part].format(name=self.name)


def finding_of(ledger: Ledger, damage: Damage) -> Finding:
    row, shelf = damage.name, shelf_of(damage.name)
    if shelf == ATTACHMENTS:
        return Finding(row, Part.PAIRING if row == SYNC_LINK else Part.LOCAL)
    if shelf in (CATALOG, MEMORIES):
        return Finding(row, Part(shelf))
    if document := ledger.get(Document, shelf):
        return Finding(row, Part.DOCUMENT, document.name)
    if chat := ledger.get(Chat, shelf):
        return Finding(row, Part.CHAT, chat.title)
    return Finding(row, Part.UNLISTED)


def damaged_shelves(ledger: Ledger) -> set[str]:
    return {shelf_of(each.name) for each in ledger.damaged} - {ATTACHMENTS}


def entries_near_damage(ledger: Ledger) -> list[Entry]:
    """Where a lost entry can land: a memory's tombstone returns to the catalog."""
    shelves = damaged_shelves(ledger) | {CATALOG, MEMORIES}
    return [entry for shelf in shelves for entry in ledger.entries(shelf)]


def settle(
    core: Core,
    change: Change,
    returned: Collection[Entry],
    *,
    source: Iterable[Entry] = (),
    whole_rows: Collection[str] = (),
) -> None:
    """Close the damage that a copy has made good, and hold back what it may have brought wrongly.

    A copy that lacks a row's last edit or deletion may hold what the user has since taken back.
    `whole_rows` are those of which the copy is known to hold everything.
    """
    ledger = core.ledger
    present = [*entries_near_damage(ledger), *returned, *source]
    if CATALOG in damaged_shelves(ledger):
        # No copy holds this device's own settings, so their cautious stand-in is kept.
        change.put(core.device_settings)
    stamps = stamps_in(present) | {""}
    # A document's text never changes, so any copy of it is whole.
    whole = {shelf_of(each.id) for each in present if isinstance(each.record, Content)}
    for damage in ledger.damaged:
        shelf, recency = shelf_of(damage.name), damage.recency
        if shelf == ATTACHMENTS:
            continue
        is_vouched_for = row_id(damage.salt) in whole_rows and not recency.is_outdated
        if is_vouched_for or shelf in whole or {recency.changed, recency.revised} <= stamps:
            change.resolved.add(damage)
        elif recency.revised not in stamps:
            for entry in returned:
                if shelf_for(entry.id, entry.record) == shelf and entry.clock < recency.revised:
                    _hold_back(change, entry)


def _hold_back(change: Change, entry: Entry) -> None:
    match entry.record and change.get(type(entry.record), entry.id):
        case Memory(state=State.LIVE) | Convention(state=State.LIVE) as record:
            change.update(record, state=State.AWAITING_APPROVAL)
        case Document() as document:
            change.update(document, paused=True)
        case Message() as turn:
            change.update(turn, searchable=False, taken_back=("",))
        case Settings() as settings:
            change.update(settings, workspace_memory=False, require_approval=True, tier_aware=True)
