"""Saving what was learned from the user's turns."""

from collections.abc import Iterable, Sequence

from keepsake.core import Core
from keepsake.learning.admission import Admission, Admitted
from keepsake.learning.merging import wording_without
from keepsake.learning.rules.statement import Statement
from keepsake.model.callers import Caller
from keepsake.model.receipts import Saved
from keepsake.model.records import Convention, Memory, Origin, Source, State, new_id
from keepsake.model.validation import valid_memory_text
from keepsake.storage import removal
from keepsake.storage.change import Change
from keepsake.storage.unlearning import unlearn_memory


def save_statements(
    core: Core, change: Change, caller: Caller, learned: Sequence[tuple[str | None, Statement]]
) -> list[Admitted]:
    """Store statements, each beside the id of its turn, at the level of the chat that made them."""
    core.permissions(caller.situation).require_writes()
    state = State.AWAITING_APPROVAL if core.settings.require_approval else State.LIVE
    admission = Admission(core, change)
    return [
        admission.admit(
            Memory(
                id=new_id(),
                text=valid_memory_text(statement.text),
                level=caller.situation.level,
                place=caller.place.widened(statement.scope),
                source=Source(Origin.CHAT, turn=turn, quote=statement.quote, asked=statement.asked),
                said_at=statement.said_at,
                category=statement.category,
                importance=statement.importance,
                state=state,
                pinned=statement.pinned,
                expires_at=statement.expires_at,
            )
        )
        for turn, statement in learned
    ]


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
