"""Saving what was learned from the user's turns."""

from collections.abc import Sequence
from datetime import datetime

from msgspec import structs

from keepsake.library import removal
from keepsake.library.admission import Admission, Admitted
from keepsake.library.core import Core
from keepsake.library.groupings import by_successor
from keepsake.library.sight import Reader
from keepsake.memory.learning.rules import statements
from keepsake.memory.learning.statement import Statement
from keepsake.memory.receipts import Saved
from keepsake.memory.reconcile import Relation, relation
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
                source=Source(Origin.CHAT, turn=turn, quote=statement.quote),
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
    """Take back what one turn did to memory, and bring back what it superseded."""
    ledger = core.ledger
    async with ledger.change() as change:
        memory = ledger.require(Memory, saved.memory)
        if memory.source.turn == saved.turn:
            change.delete(memory.id)
            state = State.SUPERSEDED if memory.superseded_by else State.LIVE
            for old in ledger.grouped(by_successor, Memory)[memory.id]:
                change.update(old, state=state, superseded_by=memory.superseded_by)
            await removal.retire_origins(ledger, change, [memory])
        elif saved.turn in memory.turns:
            change.put(_without_repeat(memory, saved.turn, core.now()))
            await removal.retire_turns(ledger, change, [saved.turn])


def _without_repeat(memory: Memory, turn: str, now: datetime) -> Memory:
    """If that repeat gave the memory its wording, the other quotes give the earlier one back."""
    undone = [each for each in memory.repeats if each.turn == turn]
    repeats = tuple(each for each in memory.repeats if each.turn != turn)
    weaker = structs.replace(memory, repeats=repeats, importance=max(memory.importance - 1, 1))
    earlier = _wordings(memory, [memory.source, *repeats])
    if earlier and memory.text in _wordings(memory, undone) - earlier:
        return structs.replace(weaker, text=max(sorted(earlier), key=len), edited_at=now)
    return weaker


def _wordings(memory: Memory, sources: Sequence[Source]) -> set[str]:
    said = (each.text for source in sources for each in statements(source.quote, memory.said_at))
    return {text for text in said if relation(text, memory.text) is Relation.REPEAT}


def correcting_turns(conventions: Sequence[Convention]) -> set[str | None]:
    sources = (signal.source for convention in conventions for signal in convention.signals)
    return {source.turn for source in sources if source.quote}
