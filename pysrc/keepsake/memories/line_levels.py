"""Tracing where the words of a saved line may have come from, so that they keep their level.

An editor hands back only text. A line that was rewritten beyond recognition looks like one line
removed and another added, so in doubt new words count as coming from the removed ones.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property

from msgspec import structs

from keepsake.core import Core
from keepsake.index.terms import terms_of
from keepsake.model import privacy
from keepsake.model.levels import Level
from keepsake.model.records import Memory, RecentSave
from keepsake.model.scopes import Place
from keepsake.storage.change import Change
from keepsake.storage.searchable import parse_group

# Saves of two files this close together may be the two halves of a move.
MOVE_WINDOW = timedelta(hours=1)

_CANDIDATES = 20


@dataclass(frozen=True)
class Revision:
    """One line across a save. A new line has no `before`, and a removed one no `after`."""

    before: str = ""
    after: str = ""
    level: Level = Level.ANONYMOUS
    """The level that it had or, if it is new, the level that it is offered."""
    mark: Level | None = None
    """The level that is written on it now."""
    memory_id: str | None = None

    @cached_property
    def terms(self) -> frozenset[int]:
        return _terms(self.after)

    @cached_property
    def gained(self) -> frozenset[int]:
        return self.terms - _terms(self.before)

    @cached_property
    def lost(self) -> frozenset[int]:
        return _terms(self.before) - self.terms

    @property
    def shrank(self) -> bool:
        return not self.after or len(self.lost) > len(self.gained)

    @property
    def may_take_words(self) -> bool:
        """False for a new line that has a level mark, and for an edit of a single word."""
        if not self.before:
            return self.mark is None
        return len(self.gained) > min(len(self.lost), 1)


class LineLevels:
    """Lives as long as one save. Nothing outside `reach`, the editor's levels, has any effect."""

    def __init__(
        self,
        core: Core,
        file: str,
        place: Place,
        reach: Collection[Level],
        revisions: Sequence[Revision],
    ) -> None:
        self._core, self._file, self._place = core, file, place
        self._revisions = revisions
        since = core.now() - MOVE_WINDOW
        self._recent = [each for each in core.device_settings.recent_saves if each.at > since]
        self._elsewhere = [
            each for each in self._recent if each.file != file and each.removed in reach
        ]
        self._shrunk = [each for each in revisions if each.before and each.shrank]
        self._reworded = [each for each in revisions if len(each.lost) > 1]
        went = [*core.removed_lines, *((each.lost, each.level) for each in revisions)]
        self._went = [(terms, level) for terms, level in went if terms and level in reach]
        self._groups = {
            key: group.level
            for key in core.store.index.groups()
            if (group := parse_group(key)).place and place.overlaps(group.place)
            if group.level and group.level in reach
        }

    def level_of(self, line: Revision) -> Level:
        return privacy.rewritten_level(line.level, self._sources(line))

    def raised_elsewhere(self) -> list[Memory]:
        """Lines just saved in another file, with the level of the words that this save removes."""
        ids = (each for save in self._elsewhere for each in save.added)
        found = (self._core.store.get(Memory, each) for each in dict.fromkeys(ids))
        return [
            structs.replace(memory, level=self._removed)
            for memory in found
            if memory and privacy.is_recallable(memory) and self._place.overlaps(memory.place)
            if privacy.is_above(self._removed, memory.level)
        ]

    def record(self, change: Change, added: Sequence[str]) -> None:
        """Leave the next save what it needs. `added` are the memories that may have taken words."""
        self._core.removed_lines.extend(
            (each.lost, each.level) for each in self._revisions if each.lost
        )
        adds = any(each.after and not each.before for each in self._revisions) or bool(added)
        recent = [
            self._completed(each, adds=adds) if each in self._elsewhere else each
            for each in self._recent
        ]
        recent.append(RecentSave(self._file, self._core.now(), self._removed, tuple(added)))
        pending = tuple(
            each for each in recent if each.added or each.removed is not Level.ANONYMOUS
        )
        if pending != self._core.device_settings.recent_saves:
            change.put(structs.replace(self._core.device_settings, recent_saves=pending))

    def _completed(self, save: RecentSave, *, adds: bool) -> RecentSave:
        """An earlier save, without the removal or addition that this save has now matched."""
        return structs.replace(
            save,
            removed=Level.ANONYMOUS if adds else save.removed,
            added=() if self._shrunk else save.added,
        )

    def _sources(self, line: Revision) -> Iterator[Level]:
        if line.mark:
            yield line.mark
        whole, went = line.terms, self._went
        yield from (level for terms, level in went if _repeats(line.gained, whole, terms))
        for memory in self._matches(line.after, above=line.level) if line.gained else ():
            if _repeats(line.gained, whole, _terms(memory.text)):
                yield memory.level
        if line.may_take_words and not any(terms == whole for terms, _ in went):
            yield from (each.level for each in self._shrunk)
            yield from (each.removed for each in self._elsewhere)
            if not line.before:
                yield from (each.level for each in self._reworded)

    @cached_property
    def _removed(self) -> Level:
        """The highest level among the removed words that no other line still holds."""
        highest_first = privacy.highest_first(self._shrunk)
        gone = (each.level for each in highest_first if not self._lives_on(each))
        return next(gone, Level.ANONYMOUS)

    def _lives_on(self, line: Revision) -> bool:
        changed = {each.memory_id for each in self._revisions}
        stored = (each for each in self._matches(line.before) if each.id not in changed)
        others = [_terms(each.text) for each in stored if privacy.is_within(line.level, each.level)]
        others += [each.terms for each in self._revisions if each is not line]
        return any(2 * len(line.lost & terms) > len(line.lost) for terms in others)

    def _matches(self, text: str, above: Level | None = None) -> list[Memory]:
        store = self._core.store
        groups = frozenset(
            key
            for key, level in self._groups.items()
            if not above or privacy.is_above(level, above)
        )
        if not groups:
            return []
        ids = store.index.keyword_search(text, groups, _CANDIDATES)
        found = (store.get(Memory, each) for each in ids)
        return [memory for memory in found if memory]


def _terms(text: str) -> frozenset[int]:
    return frozenset(terms_of(text))


def _repeats(gained: frozenset[int], whole: frozenset[int], source: frozenset[int]) -> bool:
    """Whether the terms that a line gained hold most of a source, or come mostly from it."""
    shared = gained & source
    if len(shared) < 2:
        return bool(shared) and shared in (source, whole)
    return 2 * len(shared) > min(len(gained), len(source))
