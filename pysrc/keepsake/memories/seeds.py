"""Seed memory: an organization's facts and standing instructions, one to a line."""

from collections import defaultdict, deque

from keepsake.core import Core
from keepsake.language import comparable
from keepsake.learning.reconcile import subject_of
from keepsake.memories.editing import Memories
from keepsake.memories.line_edits import FileChanges, plan_lines
from keepsake.memories.markdown import Line, with_mark, without_marks
from keepsake.model import privacy
from keepsake.model.levels import Level
from keepsake.model.records import Memory, Origin, Source, State, new_id
from keepsake.model.scopes import Place
from keepsake.model.validation import valid_text
from keepsake.storage import removal
from keepsake.storage.groupings import STANDING, if_standing

# They go with every prompt, so they must leave room for it.
MAX_SEED_LENGTH = 6000

_SEED_IMPORTANCE = 8
_FILE = "seeds"


class Seeds:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._store = core.store

    def lines(self, organization: str) -> list[Memory]:
        return [
            memory
            for memory in self._store.grouped(if_standing, Memory)[STANDING]
            if memory.source.origin is Origin.SEED
            and memory.state is State.LIVE
            and memory.place.organization == organization
        ]

    def read(self, organization: str) -> str:
        """One to a line, each with its level."""
        return "\n".join(
            " ".join(with_mark(each).splitlines()) for each in self.lines(organization)
        )

    async def save(
        self,
        organization: str,
        text: str,
        level: Level = Level.ANONYMOUS,
        *,
        base: str | None = None,
    ) -> FileChanges:
        """Apply the difference. New lines get at least `level`, and the others keep theirs.

        `base` is what `read` gave. With it, what changed elsewhere since then is left alone.
        """
        typed, place = _typed_lines(text), Place(organization)
        async with self._store.change() as change:
            old = self._as_read(organization, base)
            plan = plan_lines(self._core, _FILE, place, list(Level), old, typed, level)
            changes = plan.changes
            if plan.new:
                privacy.require_workspace_memory(self._core.settings)
            await removal.delete_memories(self._store, change, changes.deleted)
            await Memories(self._core).rewrite(change, [*changes.edited, *changes.raised_elsewhere])
            for line, its_level in plan.new:
                seed = change.put(self._seed(line.text, place, its_level))
                plan.grown.extend([] if line.level else [seed.id])
            plan.levels.record(change, plan.grown)
            return changes

    def _as_read(self, organization: str, base: str | None) -> list[tuple[Line, Memory | None]]:
        stored = [(Line(each.text, level=each.level), each) for each in self.lines(organization)]
        if base is None:
            return [*stored]
        twins: dict[str, deque[Memory]] = defaultdict(deque)
        for line, memory in stored:
            twins[line.key].append(memory)
        lines = (without_marks(Line(row)) for row in base.splitlines())
        return [(each, twins[each.key].popleft() if twins[each.key] else None) for each in lines]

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


def _typed_lines(text: str) -> list[Line]:
    """Each different line once. Marks do not count towards the limit."""
    unmarked = without_marks(Line(text)).text if isinstance(text, str) and "[" in text else text
    valid_text(unmarked, "seed memory", MAX_SEED_LENGTH, may_be_empty=True)
    lines: dict[str, Line] = {}
    for row in valid_text(text, "seed memory", len(text), may_be_empty=True).splitlines():
        line = without_marks(Line(row))
        twin = lines.get(comparable(line.text))
        is_higher = twin and twin.level and line.level and privacy.is_above(line.level, twin.level)
        if line.text and (twin is None or is_higher):
            lines[comparable(line.text)] = line
    return list(lines.values())
