"""What an edit of seed memory, USER.md or MEMORY.md does to the memory behind each line."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from msgspec import structs

from keepsake.core import Core
from keepsake.memories.differences import difference
from keepsake.memories.line_levels import LineLevels, Revision
from keepsake.memories.markdown import Line
from keepsake.model import privacy
from keepsake.model.levels import Level
from keepsake.model.records import Memory, Origin, Source
from keepsake.model.scopes import Place, Scope
from keepsake.model.validation import valid_memory_text


@dataclass
class FileChanges:
    added: list[Line] = field(default_factory=list)
    repeated: list[Line] = field(default_factory=list)
    """New lines that said what was known already, and so added no memory."""
    edited: list[Memory] = field(default_factory=list)
    deleted: list[Memory] = field(default_factory=list)
    conflicting: list[Line] = field(default_factory=list)
    """Edits of lines that changed elsewhere meanwhile. Each is added, so both versions survive."""
    raised: list[Level] = field(default_factory=list)
    """The level of each line that got a higher one, from text that it may have come from."""
    raised_elsewhere: list[Memory] = field(default_factory=list)
    """Lines just added to another file, which take the level of what this save removes."""
    replaced: list[Memory] = field(default_factory=list)
    """What new lines contradicted, and put into their history."""


@dataclass(frozen=True)
class LinePlan:
    changes: FileChanges
    levels: LineLevels
    new: list[tuple[Line, Level]] = field(default_factory=list)
    """The added and the conflicting lines."""
    grown: list[str] = field(default_factory=list)
    """The ids of memories whose new words may turn out to be from another file."""


def plan_lines(
    core: Core,
    file: str,
    place: Place,
    reach: Collection[Level],
    old: Sequence[tuple[Line, Memory | None]],
    new: Sequence[Line],
    offered: Level,
) -> LinePlan:
    """`old` has each line as it was read, with its memory unless that has changed meanwhile."""
    found = difference([line for line, _ in old], new)
    # The level of a line that changed elsewhere is unknown, so it counts as the highest possible.
    highest = privacy.highest(reach or [offered])
    changed = [
        (before, after, memory, _revision(before, after, memory, highest))
        for position, (before, memory) in enumerate(old)
        if (after := found.successors.get(position)) != before
    ]
    added = [Revision("", line.text, line.level or offered, line.level) for line in found.added]
    revisions = [*(revision for *_, revision in changed), *added]
    privacy.require_unlocked(privacy.highest(each.mark for each in revisions if each.mark), highest)
    levels = LineLevels(core, file, place, reach, revisions)
    changes = FileChanges(added=found.added, raised_elsewhere=levels.raised_elsewhere())
    plan = LinePlan(changes, levels)

    def level_of(revision: Revision) -> Level:
        level = levels.level_of(revision)
        if privacy.is_above(level, revision.mark or revision.level):
            changes.raised.append(level)
        return level

    plan.new.extend(zip(found.added, map(level_of, added), strict=True))
    for before, after, memory, revision in changed:
        if after is None:
            changes.deleted += [memory] if memory else []
        elif memory:
            edited = _moved(memory, before, after, place)
            if after.key != before.key:
                text = valid_memory_text(after.text)
                edited = structs.replace(edited, text=text, level=level_of(revision))
                plan.grown.extend([memory.id] if len(revision.gained) > len(revision.lost) else [])
            elif after.level is not before.level:
                level = privacy.rewritten_level(memory.level, chosen=after.level)
                edited = structs.replace(edited, level=level)
            changes.edited += [edited] if edited != memory else []
        elif after.key != before.key:
            changes.conflicting.append(after)
            plan.new.append((after, highest))
    touched = {each.id for each in (*changes.edited, *changes.deleted)}
    changes.raised_elsewhere = [each for each in changes.raised_elsewhere if each.id not in touched]
    return plan


def _revision(before: Line, after: Line | None, memory: Memory | None, highest: Level) -> Revision:
    text, mark = (after.text, after.level) if after else ("", None)
    level, memory_id = (memory.level, memory.id) if memory else (highest, None)
    return Revision(before.text, text, level, mark, memory_id)


def _moved(memory: Memory, before: Line, after: Line, place: Place) -> Memory:
    """A memory with the category and scope of the heading that it is now under."""
    if after.category and after.category is not before.category:
        memory = structs.replace(memory, category=after.category)
    # A line without any heading keeps its scope: deleting headings must not widen it.
    is_adrift = before.scope is Scope.PROJECT and after.scope is Scope.PERSONAL
    if after.scope is before.scope or (is_adrift and after.category is None):
        return memory
    # Seed lines are the whole organization's.
    source = Source(Origin.HAND) if memory.source.origin is Origin.SEED else memory.source
    return structs.replace(memory, place=place.widened(after.scope), source=source)
