"""What an agent may do: read and add at its level, and destroy nothing."""

from collections.abc import Sequence
from dataclasses import dataclass

from msgspec import structs

from keepsake.errors import InvalidInputError, LimitError, NotFoundError, PrivacyError
from keepsake.learning.admission import Admission, Admitted
from keepsake.learning.rules.describe import describe
from keepsake.library.vault import Vault
from keepsake.library.visit import Address, Visit
from keepsake.memories.history import Turn
from keepsake.model import privacy
from keepsake.model.levels import Level
from keepsake.model.records import Convention, Memory, Origin, Role, Source, State, new_id
from keepsake.model.scopes import Scope
from keepsake.model.validation import (
    MAX_NAME_LENGTH,
    MAX_TURN_LENGTH,
    valid_memory_text,
    valid_name,
    valid_turn_text,
)
from keepsake.recall.guidance import guidance
from keepsake.recall.searching import KNOWLEDGE

MAX_EVENTS = 1000
_MAX_AGENT_NAME_LENGTH = 60
_UNNAMED_AGENT = "Agent"


@dataclass(frozen=True)
class SessionEvent:
    """A turn, a tool call or a file operation in an agent's session."""

    role: Role
    text: str


class AgentMemory(Visit):
    """`agent` is the name that the program gives for itself. It is shown, and never trusted."""

    def __init__(self, vault: Vault, address: Address, level: Level) -> None:
        super().__init__(vault, address, privacy.Situation(level, ceiling=level))
        self.level = level

    async def remember(self, text: str, *, agent: str, scope: Scope = Scope.PROJECT) -> Admitted:
        """It awaits approval if the user approves all, or if it goes against their own rules."""
        if scope is Scope.GLOBAL:
            raise PrivacyError("Only the user saves to a whole organization. Use personal scope.")
        text, now = privacy.reusable_text(valid_memory_text(text)), self._core.now()
        memory = Memory(
            id=new_id(),
            text=text,
            level=self.level,
            place=(await self.writer(scope)).place,
            source=Source(Origin.AGENT, _shown_name(agent)),
            said_at=now,
            category=describe(text, "", now).category,
        )
        async with self._store.change() as change:
            admission = Admission(self._core, change)
            if self._core.settings.require_approval or not admission.may_overrule(memory):
                memory = structs.replace(memory, state=State.AWAITING_APPROVAL)
            return admission.admit(memory)

    async def forget(self, memory_id: str) -> None:
        """Archive a memory. What is above the agent's level is answered as if it did not exist."""
        caller = await self.caller()
        async with self._store.change() as change:
            access = self.vault.recalling.access(caller, KNOWLEDGE)
            access.permissions.require_writes()
            memory = self.vault.memories.find(memory_id)
            if memory is None or not access.sees(memory):
                raise NotFoundError("No memory here has that id. Take one from recall.")
            if privacy.is_guarded(memory):
                raise PrivacyError(
                    "The user wrote or pinned that themselves. Ask them to remove it."
                )
            change.update(memory, state=State.ARCHIVED)

    async def correct(self, correction: str, *, agent: str) -> list[Convention]:
        writer = await self.writer()
        return await self.vault.conventions.propose(writer, correction, agent=_shown_name(agent))

    async def conventions(self) -> list[str]:
        """Those in force that the user accepted themselves."""
        access = self.vault.recalling.access(await self.caller(), KNOWLEDGE)
        entries = (hit.message_entry() for hit in guidance(self._core, access, []).conventions)
        return [entry.text for entry in entries if entry.is_instruction]

    async def record(self, session: str, events: Sequence[SessionEvent], *, agent: str) -> None:
        """Add to a session, with secrets masked before they are stored. Nothing is overwritten."""
        _check_amount(events)
        turns = [
            Turn(new_id(), event.role, privacy.reusable_text(valid_turn_text(event.text)))
            for event in events
        ]
        name = f"{_shown_name(agent)}: {privacy.reusable_text(valid_name(session))}"
        place = (await self.writer()).place
        await self.vault.history.record(
            name[:MAX_NAME_LENGTH], turns, place=place, level=self.level
        )


def _shown_name(agent: str) -> str:
    letters = (each if each.isprintable() else " " for each in agent[:_MAX_AGENT_NAME_LENGTH])
    return " ".join("".join(letters).split()) or _UNNAMED_AGENT


def _check_amount(events: Sequence[SessionEvent]) -> None:
    if not events:
        raise InvalidInputError("There is nothing to record. Give at least one turn.")
    if len(events) > MAX_EVENTS or sum(len(event.text) for event in events) > MAX_TURN_LENGTH:
        raise LimitError(
            f"One call records up to {MAX_EVENTS:,} turns and {MAX_TURN_LENGTH:,} characters. "
            "Send the rest in another."
        )
