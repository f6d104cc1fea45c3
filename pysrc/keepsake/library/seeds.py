"""Seed memory: an organization's facts and standing instructions, one to a line."""

from keepsake.library import removal
from keepsake.library.core import Core
from keepsake.library.groupings import STANDING, if_standing
from keepsake.memory import privacy
from keepsake.memory.english import comparable
from keepsake.memory.levels import Level
from keepsake.memory.reconcile import subject_of
from keepsake.memory.records import Memory, Origin, Source, State, new_id
from keepsake.memory.scopes import Place
from keepsake.memory.validation import valid_text

# They go with every prompt, so they must leave room for it.
MAX_SEED_LENGTH = 6000

_SEED_IMPORTANCE = 8


class Seeds:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._ledger = core.ledger

    def lines(self, organization: str) -> list[Memory]:
        return [
            memory
            for memory in self._ledger.grouped(if_standing, Memory)[STANDING]
            if memory.source.origin is Origin.SEED
            and memory.state is State.LIVE
            and memory.place.organization == organization
        ]

    async def save(self, organization: str, text: str, level: Level = Level.ANONYMOUS) -> None:
        """Apply the difference. New lines get `level`, and unchanged ones keep theirs."""
        typed = valid_text(text, "seed memory", MAX_SEED_LENGTH, may_be_empty=True).splitlines()
        wanted = {comparable(line): line.strip() for line in typed if line.strip()}
        async with self._ledger.change() as change:
            stored = self.lines(organization)
            old = {comparable(memory.text): memory for memory in stored}
            gone = [memory for memory in stored if comparable(memory.text) not in wanted]
            await removal.delete_memories(self._ledger, change, gone)
            for key, line in wanted.items():
                if key in old:
                    change.update(old[key], text=line)
                else:
                    privacy.require_workspace_memory(self._core.settings)
                    change.put(self._seed(line, Place(organization), level))

    def _seed(self, line: str, place: Place, level: Level) -> Memory:
        return Memory(
            id=new_id(),
            text=line,
            level=level,
            place=place,
            source=Source(Origin.SEED),
            said_at=self._core.now(),
            importance=_SEED_IMPORTANCE,
            subject=subject_of(line),
        )
