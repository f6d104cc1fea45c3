"""USER.md and MEMORY.md: views of the memories that a reader may see, and edits made to them."""

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec import structs

from keepsake.errors import InvalidInputError, PrivacyError
from keepsake.library import removal
from keepsake.library.admission import Admission
from keepsake.library.core import Core
from keepsake.library.memories import Memories
from keepsake.library.overview import overview
from keepsake.library.recalling import KNOWLEDGE, Recalling
from keepsake.library.sight import Reader
from keepsake.memory.differences import difference
from keepsake.memory.files import FileName, Line, in_file_order, parse, render
from keepsake.memory.levels import Level
from keepsake.memory.records import Category, Memory, Origin, Source, State, new_id
from keepsake.memory.scopes import Scope
from keepsake.memory.validation import valid_memory_text, valid_text

# Thirty times what MEMORY.md shows.
MAX_FILE_LENGTH = 1_000_000

_BY_HAND = Source(Origin.HAND)


@dataclass
class FileChanges:
    added: list[Line] = field(default_factory=list)
    edited: list[Memory] = field(default_factory=list)
    deleted: list[Memory] = field(default_factory=list)
    conflicting: list[Line] = field(default_factory=list)
    """Edits of lines that changed elsewhere meanwhile. Each is added, so both versions survive."""


class Files:
    def __init__(self, core: Core, recalling: Recalling, memories: Memories) -> None:
        self._core = core
        self._recalling = recalling
        self._memories = memories

    def read(self, reader: Reader, name: FileName) -> str:
        if name is FileName.USER:
            return render(name, self._memories_of(reader, name))
        shown = overview(self._core.ledger, self._recalling.sight(reader, KNOWLEDGE))
        whole = [self._core.ledger.require(Memory, hit.id) for hit in shown.entries]
        return render(name, whole, [f"{hit.level.label}: {hit.text}" for hit in shown.summaries])

    def preview(self, reader: Reader, name: FileName, text: str, *, base: str) -> FileChanges:
        """What saving would do. `base` is the file as it was read: nothing else is touched."""
        old, new = _entries(base, text)
        found = difference(old, new)
        changes = FileChanges(added=found.added)
        for position, memory in enumerate(self._identify(old, reader, name)):
            before, after = old[position], found.successors.get(position)
            if after is None:
                changes.deleted += [memory] if memory else []
            elif memory is None:
                changes.conflicting += [after] if after.key != before.key else []
            elif (edited := _edited(memory, before, after)) != memory:
                changes.edited.append(edited)
        return changes

    async def save(
        self,
        reader: Reader,
        name: FileName,
        text: str,
        *,
        base: str,
        level: Level | None = None,
        source: Source = _BY_HAND,
    ) -> FileChanges:
        """Apply the difference. New lines take `source`, and `level` or else the reader's."""
        core = self._core
        async with core.ledger.change() as change:
            core.permissions(reader.situation).require_writes()
            changes = self.preview(reader, name, text, base=base)
            if source.origin is not Origin.HAND:
                changes.edited = self._edited_by(source, changes)
            await removal.delete_memories(core.ledger, change, changes.deleted)
            await self._memories.rewrite(change, changes.edited)
            # The level of a line that changed elsewhere is unknown, so it gets the highest it
            # could have had.
            highest = max(core.permissions(reader.situation).recalls)
            new = [(line, level or reader.situation.level) for line in changes.added]
            admission = Admission(core, change, expected=len(new))
            for line, its_level in (*new, *((line, highest) for line in changes.conflicting)):
                admission.admit(self._new_memory(line, reader, name, its_level, source))
            return changes

    def _edited_by(self, source: Source, changes: FileChanges) -> list[Memory]:
        """What another program rewrote no longer counts as the user's own words."""
        if self._core.settings.require_approval and (changes.edited or changes.deleted):
            raise PrivacyError(
                "The user approves every change to memory, so lines can only be added. "
                "Add the new wording as a line of its own."
            )
        return [structs.replace(memory, source=source) for memory in changes.edited]

    def _new_memory(
        self, line: Line, reader: Reader, name: FileName, level: Level, source: Source
    ) -> Memory:
        by_hand, pinned = source.origin is Origin.HAND, name is FileName.USER
        waits = self._core.settings.require_approval and not by_hand
        scope = Scope.PERSONAL if line.scope is Scope.GLOBAL and not by_hand else line.scope
        return Memory(
            id=new_id(),
            text=valid_memory_text(line.text),
            level=level,
            place=reader.place.widened(scope),
            source=source,
            said_at=self._core.now(),
            category=line.category or (Category.PREFERENCES if pinned else Category.FACT),
            state=State.AWAITING_APPROVAL if waits else State.LIVE,
            pinned=pinned,
        )

    def _memories_of(self, reader: Reader, name: FileName) -> list[Memory]:
        sight = self._recalling.sight(reader, KNOWLEDGE)
        nearby = self._memories.around(reader.place)
        return [each for each in nearby if FileName.of(each) is name and sight.sees(each)]

    def _identify(
        self, lines: Sequence[Line], reader: Reader, name: FileName
    ) -> list[Memory | None]:
        """The memory behind each line, unless it has changed or gone since the file was read."""
        keys = {line.key for line in lines}
        quoted = [each for each in self._memories_of(reader, name) if Line(each.text).key in keys]
        by_key: dict[str, deque[Memory]] = defaultdict(deque)
        for memory in in_file_order(quoted):
            by_key[Line(memory.text).key].append(memory)
        return [by_key[line.key].popleft() if by_key[line.key] else None for line in lines]


def _entries(base: str, text: str) -> tuple[list[Line], list[Line]]:
    old, new = (
        parse(valid_text(each, "file", MAX_FILE_LENGTH, may_be_empty=True)) for each in (base, text)
    )
    summaries = {line.key for line in old if line.is_summary}
    if any(line.is_summary and line.key not in summaries for line in new):
        raise InvalidInputError(
            "A summary is rebuilt from its originals, so it cannot be edited. Undo that change, "
            "and edit or delete the original on the Memory page."
        )
    # A summary whose heading was deleted is still no new entry.
    entries = [line for line in new if line.key.removeprefix("> ") not in summaries]
    return [line for line in old if not line.is_summary], entries


def _edited(memory: Memory, before: Line, after: Line) -> Memory:
    if after.key != before.key:
        memory = structs.replace(memory, text=valid_memory_text(after.text))
    if after.category and after.category is not before.category:
        memory = structs.replace(memory, category=after.category)
    return memory
