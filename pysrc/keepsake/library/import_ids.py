"""The ids of imported records, which tell whether an item was imported before."""

import hashlib
from dataclasses import dataclass
from enum import Enum, auto
from itertools import count

from keepsake.memory.records import ID_LENGTH
from keepsake.memory.scopes import Place
from keepsake.vault.ledger import Ledger


class Standing(Enum):
    NEW = auto()
    PRESENT = auto()
    REMOVED = auto()
    """It was imported before, and then rejected, deleted or purged."""


@dataclass(frozen=True)
class Slot:
    id: str
    standing: Standing


def slot_for(ledger: Ledger, place: Place, *identity: str) -> Slot:
    """Where an item goes. An id is a hash of the place's random ids, so no file can choose one.

    A removed item has left a tombstone under its id, which is remembered without its text.
    Tombstones are final, so an item that is brought back takes the next id in its series.
    """
    parts = (place.organization, place.profile or "", place.project or "", *identity)
    series = hashlib.sha256("\0".join(parts).encode())
    for generation in count():
        series.update(b"\0")
        record_id = series.hexdigest()[:ID_LENGTH]
        entry = ledger.entry(record_id)
        if entry is None:
            return Slot(record_id, Standing.REMOVED if generation else Standing.NEW)
        if entry.record is not None:
            break
    return Slot(record_id, Standing.PRESENT)
