"""Memories stored as they are, as a sync or an edit can leave them: nothing is merged."""

from datetime import UTC, datetime

from keepsake.learning.reconcile import subject_of
from keepsake.model.levels import Level
from keepsake.model.records import Memory, Origin, Source, new_id
from keepsake.model.scopes import Place
from tests.support.vaults import home


def memory_of(text, vault=None, **fields):
    defaults = {
        "level": Level.PRIVATE,
        "place": home(vault) if vault else Place("organization", "profile"),
        "source": Source(Origin.HAND),
        "said_at": datetime.now(UTC),
    }
    return Memory(id=new_id(), text=text, subject=subject_of(text), **defaults | fields)


async def stock(vault, memories):
    async with vault.core.store.change() as change:
        return [change.put(memory) for memory in memories]
