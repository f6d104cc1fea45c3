"""Matching an export's items and turns with the records that the vault holds already."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import count

from keepsake.exchange.items import PortableConversation
from keepsake.memories.history import recorded_turn_id
from keepsake.model import privacy
from keepsake.model.levels import Level
from keepsake.model.records import ID_LENGTH, Chat, Message, owned_id
from keepsake.model.scopes import Place
from keepsake.storage.record_store import RecordStore


class ImportStatus(Enum):
    NEW = auto()
    PRESENT = auto()
    REMOVED = auto()
    """It was imported before, and then rejected, deleted or purged."""


@dataclass(frozen=True)
class ImportSlot:
    id: str
    status: ImportStatus


def slot_for(store: RecordStore, place: Place, *identity: str) -> ImportSlot:
    """Where an item goes. An id is a hash of the place's random ids, so no file can choose one.

    A removed item has left a tombstone under its id, which is remembered without its text.
    Tombstones are final, so an item that is brought back takes the next id in its series.
    """
    parts = (place.organization, place.profile or "", place.project or "", *identity)
    series = hashlib.sha256("\0".join(parts).encode())
    for generation in count():
        series.update(b"\0")
        record_id = series.hexdigest()[:ID_LENGTH]
        entry = store.entry(record_id)
        if entry is None:
            return ImportSlot(record_id, ImportStatus.REMOVED if generation else ImportStatus.NEW)
        if entry.record is not None:
            break
    return ImportSlot(record_id, ImportStatus.PRESENT)


def slot_near(store: RecordStore, places: Sequence[Place], *identity: str) -> ImportSlot:
    """Like `slot_for` the first place, but an import into one of the others counts too."""
    own = slot_for(store, places[0], *identity)
    if own.status is ImportStatus.PRESENT:
        return own
    others = [slot_for(store, place, *identity) for place in places[1:]]
    if present := next((each for each in others if each.status is ImportStatus.PRESENT), None):
        return present
    was_removed = any(each.status is ImportStatus.REMOVED for each in others)
    return ImportSlot(own.id, ImportStatus.REMOVED) if was_removed else own


def exported_turn_id(chat: Chat, name: str) -> str:
    """The id of the turn that an export of this very chat gave this name."""
    return owned_id(chat.id, name) if chat.external_id is None else recorded_turn_id(chat.id, name)


def cleared_turns(
    store: RecordStore, chat: Chat, item: PortableConversation
) -> list[tuple[Message, Level]]:
    """Of a loaded chat, each with the level that it gets back. One edited since is left out."""
    pairs = ((each, store.get(Message, exported_turn_id(chat, each.id))) for each in item.turns)
    return [
        (turn, privacy.rewritten_level(turn.level, [exported.level or item.level]))
        for exported, turn in pairs
        if turn and not turn.searchable and turn.text.strip() == exported.text
    ]
