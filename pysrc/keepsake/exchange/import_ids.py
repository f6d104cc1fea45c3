"""The ids of imported records, which tell whether an item was imported before."""

import hashlib
from dataclasses import dataclass
from enum import Enum, auto
from itertools import count

from keepsake.model.records import ID_LENGTH
from keepsake.model.scopes import Place
from keepsake.storage.record_store import RecordStore


class Standing(Enum):
    NEW = auto()
    PRESENT = auto()
    REMOVED = auto()
    """It was imported before, and then rejected, deleted or purged."""


@dataclass(frozen=True)
class ImportSlot:
    id: str
    standing: Standing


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
            return ImportSlot(record_id, Standing.REMOVED if generation else Standing.NEW)
        if entry.record is not None:
            break
    return ImportSlot(record_id, Standing.PRESENT)
