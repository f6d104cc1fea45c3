"""USER.md and MEMORY.md: views of the memories that a caller may see, and edits made to them."""

from collections import defaultdict, deque
from collections.abc import Sequence

from msgspec import structs

from keepsake.core import Core
from keepsake.errors import InvalidInputError, PrivacyError
from keepsake.learning.admission import Admission, AdmissionResult, Admitted
from keepsake.learning.reconcile import subject_of
from keepsake.memories.editing import Memories
from keepsake.memories.line_edits import FileChanges, LinePlan, plan_lines
from keepsake.memories.markdown import FileName, Line, in_file_order, parse, render
from keepsake.model.callers import Caller
from keepsake.model.levels import Level
from keepsake.model.records import Category, Memory, Origin, Source, State, new_id
from keepsake.model.scopes import Scope
from keepsake.model.secrets.stored import sendable_text
from keepsake.model.validation import valid_memory_text, valid_text
from keepsake.recall.hits import hit_of_memory
from keepsake.recall.overview import Overview, overview
from keepsake.recall.searching import KNOWLEDGE, Recalling
from keepsake.storage import removal
from keepsake.storage.change import Change

# Thirty times what MEMORY.md shows.
MAX_FILE_LENGTH = 1_000_000

_BY_HAND = Source(Origin.HAND)


class Files:
    def __init__(self, core: Core, recalling: Recalling, memories: Memories) -> None:
        self._core = core
        self._recalling = recalling
        self._memories = memories

    def read(self, caller: Caller, name: FileName, *, marked: bool = False) -> str:
        """`marked` ends each line with its level, for a person to see and change."""
        shown = self.shown(caller, name)
        whole = [self._core.store.require(Memory, hit.id) for hit in shown.entries]
        summaries = [f"{hit.level.label}: {hit.text}" for hit in shown.summaries]
        return render(name, whole if marked else _as_sent(whole), summaries, marked=marked)

    def shown(self, caller: Caller, name: FileName) -> Overview:
        if name is FileName.USER:
            return Overview([hit_of_memory(each) for each in self._memories_of(caller, name)], [])
        return overview(self._core.store, self._recalling.access(caller, KNOWLEDGE))

    def preview(
        self, caller: Caller, name: FileName, text: str, *, base: str, marked: bool = False
    ) -> FileChanges:
        """What saving would do. `base` is the file as it was read: nothing else is touched."""
        return self._plan(caller, name, *_entries(base, text, marked=marked), None).changes

    async def save(
        self,
        caller: Caller,
        name: FileName,
        text: str,
        *,
        base: str,
        level: Level | None = None,
        source: Source = _BY_HAND,
        marked: bool = False,
    ) -> FileChanges:
        """Apply the difference. New lines take `source`, and at least `level` or the caller's."""
        core = self._core
        async with core.store.change() as change:
            core.permissions(caller.situation).require_writes()
            plan = self._plan(caller, name, *_entries(base, text, marked=marked), level)
            changes = plan.changes
            if source.origin is not Origin.HAND:
                changes.edited = self._edited_by(source, changes)
            await removal.delete_memories(core.store, change, changes.deleted)
            await self._memories.rewrite(change, [*changes.edited, *changes.raised_elsewhere])
            admission = Admission(core, change, expected=len(plan.new))
            saved = []
            for line, its_level in plan.new:
                memory = self._new_memory(line, caller, name, its_level, source)
                admitted = self._admit(change, admission, memory)
                saved.append(admitted)
                if admitted.result is AdmissionResult.REPEATED and line in changes.added:
                    changes.added.remove(line)
                    changes.repeated.append(line)
                if admitted.result is AdmissionResult.ADDED and line.level is None:
                    plan.grown.append(admitted.memory.id)
            plan.levels.record(change, plan.grown)
        changes.replaced = self._memories.replaced_by(saved)
        return changes

    def _admit(self, change: Change, admission: Admission, memory: Memory) -> Admitted:
        """Admit a line. One moved from another file gets a copy, as its original is deleted."""
        admitted = admission.admit(memory)
        original = self._core.store.get(Memory, admitted.memory.id)
        if original is None or memory.source.origin is not Origin.HAND:
            return admitted
        if (original.pinned and not memory.pinned) or original.source.origin is Origin.SEED:
            change.put(original)
            copy = structs.replace(memory, subject=subject_of(memory.text))
            return Admitted(change.put(copy), AdmissionResult.ADDED)
        return admitted

    def _plan(
        self, caller: Caller, name: FileName, old: list[Line], new: list[Line], level: Level | None
    ) -> LinePlan:
        reach = self._core.permissions(caller.situation).recalls
        stored = list(zip(old, self._identify(old, caller, name), strict=True))
        offered = level or caller.situation.level
        return plan_lines(self._core, name, caller.place, reach, stored, new, offered)

    def _edited_by(self, source: Source, changes: FileChanges) -> list[Memory]:
        """Credit the edits to another program, so that they stop being instructions."""
        if self._core.settings.require_approval and (changes.edited or changes.deleted):
            raise PrivacyError(
                "The user approves every change to memory, so lines can only be added. "
                "Add the new wording as a line of its own."
            )
        require = self._core.store.require
        return [
            structs.replace(memory, source=source, place=require(Memory, memory.id).place)
            for memory in changes.edited
        ]

    def _new_memory(
        self, line: Line, caller: Caller, name: FileName, level: Level, source: Source
    ) -> Memory:
        by_hand, pinned = source.origin is Origin.HAND, name is FileName.USER
        waits = self._core.settings.require_approval and not by_hand
        scope = Scope.PERSONAL if line.scope is Scope.GLOBAL and not by_hand else line.scope
        return Memory(
            id=new_id(),
            text=valid_memory_text(line.text),
            level=level,
            place=caller.place.widened(scope),
            source=source,
            said_at=self._core.now(),
            category=line.category or (Category.PREFERENCES if pinned else Category.FACT),
            state=State.AWAITING_APPROVAL if waits else State.LIVE,
            pinned=pinned,
        )

    def _memories_of(self, caller: Caller, name: FileName) -> list[Memory]:
        access = self._recalling.access(caller, KNOWLEDGE)
        nearby = self._memories.around(caller.place)
        return [each for each in nearby if FileName.of(each) is name and access.sees(each)]

    def _identify(
        self, lines: Sequence[Line], caller: Caller, name: FileName
    ) -> list[Memory | None]:
        """The memory behind each line, unless it has changed or gone since the file was read."""
        keys = {line.key for line in lines}
        quoted = [each for each in self._memories_of(caller, name) if Line(each.text).key in keys]
        by_key: dict[str, deque[Memory]] = defaultdict(deque)
        for memory in in_file_order(quoted):
            by_key[Line(memory.text).key].append(memory)
        return [_take(by_key[line.key], line) for line in lines]


def _take(twins: deque[Memory], line: Line) -> Memory | None:
    """Of memories with a line's text, the first with its scope and level, or else the first."""
    fitting = (
        each
        for each in twins
        if each.place.scope is line.scope and line.level in (None, each.level)
    )
    if memory := next(fitting, twins[0] if twins else None):
        twins.remove(memory)
    return memory


def _entries(base: str, text: str, *, marked: bool) -> tuple[list[Line], list[Line]]:
    old, new = (
        parse(valid_text(each, "file", MAX_FILE_LENGTH, may_be_empty=True), marked=marked)
        for each in (base, text)
    )
    summaries = {line.key for line in old if line.is_summary}
    if any(line.is_summary and line.key not in summaries for line in new):
        raise InvalidInputError(
            "A summary is rebuilt from its originals, so it cannot be edited. Undo that change, "
            "and edit or delete the original on the Memory page."
        )
    # A summary line is not a new entry, even if its heading was deleted.
    entries = [line for line in new if line.key.removeprefix("> ") not in summaries]
    return [line for line in old if not line.is_summary], entries


def _as_sent(memories: Sequence[Memory]) -> list[Memory]:
    return [structs.replace(memory, text=sendable_text(memory)) for memory in memories]
