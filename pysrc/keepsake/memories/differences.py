"""What changed between two versions of USER.md or MEMORY.md, line by line."""

import re
from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter

from keepsake.errors import LimitError
from keepsake.language import FactText, comparable
from keepsake.memories.markdown import Line

# Every added line is compared with every removed one, so their number is limited.
MAX_NEW_LINES = 1000

# How alike two lines must be for one to be an edit of the other, and not a new entry.
_ALIKE_IN_PLACE = 0.25
_ALIKE_ELSEWHERE = 0.6
_COMPARED_CHARACTERS = 400
_PUNCTUATION = re.compile(r"[^\w\s]")


@dataclass(frozen=True)
class Difference:
    successors: dict[int, Line]
    """What each old line became, by its position. One that was deleted has none."""
    added: list[Line]


@dataclass(frozen=True)
class _Loose:
    """A line that only one version has."""

    position: int
    after: int
    """The old position of the nearest unchanged line above it."""
    trigrams: frozenset[str]


def difference(old: Sequence[Line], new: Sequence[Line]) -> Difference:
    origins = _unchanged(old, new)
    kept = {position: position for position in origins.values()}
    if len(new) - len(origins) > MAX_NEW_LINES:
        raise LimitError(f"Add or change at most {MAX_NEW_LINES:,} lines at a time.")
    origins |= _edited(_loose(old, kept), _loose(new, origins))
    origins |= _rewritten_in_place(old, new, origins)
    return Difference(
        {origin: new[position] for position, origin in origins.items()},
        [line for position, line in enumerate(new) if position not in origins],
    )


def _unchanged(old: Sequence[Line], new: Sequence[Line]) -> dict[int, int]:
    """Old positions by new. Of lines with one text, those that changed least pair first."""
    origins: dict[int, int] = {}
    for identity in (
        attrgetter("key", "level", "category", "scope"),
        attrgetter("key", "level"),
        attrgetter("key", "category", "scope"),
        attrgetter("key"),
    ):
        unpaired: dict[object, deque[int]] = defaultdict(deque)
        for position in sorted(set(range(len(old))) - set(origins.values())):
            unpaired[identity(old[position])].append(position)
        for position, line in enumerate(new):
            if position not in origins and (twins := unpaired[identity(line)]):
                origins[position] = twins.popleft()
    return origins


def _loose(lines: Sequence[Line], origins: dict[int, int]) -> list[_Loose]:
    loose, after = [], -1
    for position, line in enumerate(lines):
        if position in origins:
            after = origins[position]
        else:
            loose.append(_Loose(position, after, _trigrams(line.key)))
    return loose


def _edited(gone: list[_Loose], come: list[_Loose]) -> dict[int, int]:
    """Old positions by new, for lines that resemble each other. The closest pair first."""
    pairs = [
        (-alike, new.position, old.position)
        for new in come
        for old in gone
        if (alike := _likeness(old, new))
        >= (_ALIKE_IN_PLACE if old.after == new.after else _ALIKE_ELSEWHERE)
    ]
    origins: dict[int, int] = {}
    taken: set[int] = set()
    for _, new_position, old_position in sorted(pairs):
        if new_position not in origins and old_position not in taken:
            origins[new_position] = old_position
            taken.add(old_position)
    return origins


def _rewritten_in_place(
    old: Sequence[Line], new: Sequence[Line], origins: dict[int, int]
) -> dict[int, int]:
    """Old positions by new, for lines that kept their place and their mark, whatever they say."""
    kept = {position: position for position in origins.values()}
    gone: dict[tuple[int, object], deque[int]] = defaultdict(deque)
    for line in _loose(old, kept):
        gone[line.after, old[line.position].level].append(line.position)
    return {
        line.position: twins.popleft()
        for line in _loose(new, origins)
        if (mark := new[line.position].level) and (twins := gone[line.after, mark])
    }


def _trigrams(text: str) -> frozenset[str]:
    words = _PUNCTUATION.sub("", FactText(text[:_COMPARED_CHARACTERS]).without_subject)
    plain = f" {comparable(words)} "
    return frozenset(plain[start : start + 3] for start in range(len(plain) - 2))


def _likeness(one: _Loose, other: _Loose) -> float:
    total = len(one.trigrams) + len(other.trigrams)
    return 2 * len(one.trigrams & other.trigrams) / max(total, 1)
