"""Saving what was learned from the user's turns."""

from collections.abc import Sequence

from keepsake.library import removal
from keepsake.library.admission import Admission, Admitted
from keepsake.library.core import Core
from keepsake.library.sight import Reader
from keepsake.library.unlearning import unlearn_memory
from keepsake.memory.learning.statement import Statement
from keepsake.memory.receipts import Saved
from keepsake.memory.records import Convention, Memory, Origin, Source, State, new_id
from keepsake.memory.validation import valid_memory_text
from keepsake.vault.change import Change


def save_statements(
    core: Core, change: Change, reader: Reader, learned: Sequence[tuple[str | None, Statement]]
) -> list[Admitted]:
    """Store statements, each beside the id of its turn, at the level of the chat that made them."""
    core.permissions(reader.situation).require_writes()
    state = State.AWAITING_APPROVAL if core.settings.require_approval else State.LIVE
    admission = Admission(core, change)
    return [
        admission.admit(
            Memory(
                id=new_id(),
                text=valid_memory_text(statement.text),
                level=reader.situation.level,
                place=reader.place.widened(statement.scope),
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
    async with core.ledger.change() as change:
        memory = core.ledger.require(Memory, saved.memory)
        if saved.turn in memory.turns:
            unlearn_memory(core.ledger, change, memory, saved.turn, core.now())
            is_gone = change.is_deleted(memory.id)
            await removal.take_back(
                core.ledger, change, memory.turns if is_gone else [saved.turn], memory
            )
            removal.unquote(change, [memory] if is_gone else [])


def correcting_turns(conventions: Sequence[Convention]) -> set[str | None]:
    sources = (signal.source for convention in conventions for signal in convention.signals)
    return {source.turn for source in sources if source.quote}
