"""What an assistant may write: it adds at its own level, masked, and destroys nothing."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from msgspec import structs

from keepsake.core import Core
from keepsake.errors import InvalidInputError, LimitError, NotFoundError, PrivacyError
from keepsake.learning.admission import Admission, Admitted
from keepsake.learning.describe import describe, is_about_person
from keepsake.learning.judge import JudgeUnavailableError
from keepsake.learning.settling import Settling
from keepsake.learning.wording import Wording
from keepsake.memories.history import Turn
from keepsake.model import privacy
from keepsake.model.callers import Caller
from keepsake.model.levels import Level
from keepsake.model.records import Memory, Origin, Source, State, new_id
from keepsake.model.scopes import Place, Scope
from keepsake.model.validation import (
    MAX_NAME_LENGTH,
    MAX_TURN_LENGTH,
    assistant_name,
    valid_name,
    valid_turn_text,
)
from keepsake.recall.access import AccessFilter
from keepsake.recall.searching import KNOWLEDGE

MAX_TURNS = 1000
_JUDGED_CHARACTERS = 2000


async def add_memory(
    core: Core, settling: Settling, text: str, *, place: Place, level: Level, agent: str
) -> Admitted:
    """Save a masked memory. It awaits approval if all do, or if it overrules the user's own."""
    text, now = privacy.reusable_text(text), core.now()
    memory = Memory(
        id=new_id(),
        text=text,
        level=level,
        place=place,
        source=Source(Origin.AGENT, assistant_name(agent)),
        said_at=now,
        category=describe(Wording(text), "", now).category,
    )
    if core.settings.require_approval:
        memory = structs.replace(memory, state=State.AWAITING_APPROVAL)
    memory, rulings = await settling.judged(memory)
    async with core.store.change() as change:
        admission = Admission(core, change)
        return admission.admit(admission.held_if_overruling(memory, rulings), rulings)


async def scope_for(core: Core, settling: Settling, text: str) -> Scope:
    text, kind = privacy.reusable_text(text)[:_JUDGED_CHARACTERS], None
    with suppress(JudgeUnavailableError):
        kind = await settling.judge_for(text).kind(text)
    return Scope.PERSONAL if is_about_person(text, core.now(), kind) else Scope.PROJECT


async def archive(core: Core, caller: Caller, memory_id: str) -> None:
    """Archive a memory. One above the assistant's level is answered as if it did not exist."""
    async with core.store.change() as change:
        access = AccessFilter(core, caller, KNOWLEDGE)
        access.permissions.require_writes()
        memory = core.store.get(Memory, memory_id)
        if memory is None or not access.sees(memory):
            raise NotFoundError("No memory here has that id. Take one from recall.")
        if privacy.is_guarded(memory):
            raise PrivacyError("The user wrote or pinned that themselves. Ask them to remove it.")
        change.update(memory, state=State.ARCHIVED, forgotten=True)


def masked_session(agent: str, name: str, turns: Sequence[Turn]) -> tuple[str, list[Turn]]:
    """An assistant's conversation as it is stored: under its name, and with secrets masked."""
    if not turns:
        raise InvalidInputError("There is nothing to record. Give at least one turn.")
    if len(turns) > MAX_TURNS or sum(len(each.text) for each in turns) > MAX_TURN_LENGTH:
        raise LimitError(
            f"One call records up to {MAX_TURNS:,} turns and {MAX_TURN_LENGTH:,} "
            "characters. Send the rest in another."
        )
    masked = [
        replace(each, text=privacy.reusable_text(valid_turn_text(each.text))) for each in turns
    ]
    return session_name(agent, valid_name(name)), masked


def session_name(agent: str, name: str) -> str:
    return f"{assistant_name(agent)}: {privacy.reusable_text(name)}"[:MAX_NAME_LENGTH]
