"""Undoing what was saved from a turn."""

from collections.abc import Iterable

from keepsake.core import Core
from keepsake.learning.merging import wording_without
from keepsake.model.receipts import Saved
from keepsake.model.records import Convention, Memory
from keepsake.storage import removal
from keepsake.storage.unlearning import unlearn_memory


async def undo(core: Core, saved: Saved) -> None:
    async with core.store.change() as change:
        memory = core.store.require(Memory, saved.memory)
        if saved.turn in memory.turns:
            unlearn_memory(core.store, change, memory, saved.turn, core.now(), wording_without)
            is_gone = change.is_deleted(memory.id)
            await removal.take_back(
                core.store, change, memory.turns if is_gone else [saved.turn], memory
            )
            removal.unquote(change, [memory] if is_gone else [])


def correcting_turns(conventions: Iterable[Convention]) -> set[str | None]:
    sources = (signal.source for convention in conventions for signal in convention.signals)
    return {source.turn for source in sources if source.quote}
