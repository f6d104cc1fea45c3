"""What MEMORY.md holds for one caller: recent entries whole, and older ones summarised."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from heapq import merge
from itertools import zip_longest

from keepsake.model import privacy
from keepsake.model.levels import Level
from keepsake.model.records import Memory
from keepsake.model.scopes import Place
from keepsake.recall.access import AccessFilter
from keepsake.recall.hits import Hit, hit_of_memory, hit_of_summary
from keepsake.recall.message import estimate_tokens
from keepsake.recall.summaries import gist
from keepsake.storage.record_store import RecordStore

# In tokens, counted as the entries are sent to a model: each with its source and date.
OVERVIEW_BUDGET = 8000
_SUMMARIES_BUDGET = 2000
_TOKENS_AROUND_AN_ENTRY = 4
_TOKENS_AROUND_A_SUMMARY = 24
# What matters this much, as an allergy does, is the last to be summarised however old it is.
_VITAL_IMPORTANCE = 8


@dataclass(frozen=True)
class Overview:
    entries: list[Hit]
    summaries: list[Hit]


def overview(store: RecordStore, access: AccessFilter) -> Overview:
    groups = [
        [each for each in group if not each.expires_at or access.sees(each)]
        for home, group in store.view(_by_level_and_place, Memory).items()
        if access.sees_texts_at(*home)
    ]
    whole = _leading(groups, OVERVIEW_BUDGET)
    if len(whole) < sum(map(len, groups)):
        whole = _leading(groups, OVERVIEW_BUDGET - _SUMMARIES_BUDGET)
    taken = Counter(map(_home, whole))
    older = (group[taken[_home(group[0])] :] for group in groups if group)
    return Overview(
        access.current([hit_of_memory(memory) for memory in whole]),
        _summaries([*filter(None, older)], access),
    )


def _leading(groups: Sequence[list[Memory]], tokens: int) -> list[Memory]:
    leading = []
    for memory in merge(*groups, key=_freshness, reverse=True):
        tokens -= estimate_tokens(f"{memory.source}, {memory.text}") + _TOKENS_AROUND_AN_ENTRY
        if tokens < 0:
            break
        leading.append(memory)
    return leading


def _summaries(groups: Sequence[list[Memory]], access: AccessFilter) -> list[Hit]:
    """One for each level and scope, so that no summary mixes what two callers may not share."""
    summaries = []
    for group, told in zip(groups, _share_budget(groups), strict=True):
        current = {hit.id for hit in access.current([hit_of_memory(each) for each in told])}
        if sources := [memory for memory in told if memory.id in current]:
            summaries.append(hit_of_summary(sources, left_out=len(group) - len(told)))
    return summaries


def _share_budget(groups: Sequence[list[Memory]]) -> list[list[Memory]]:
    """The memories of each group that its summary has room for. The groups take turns."""
    tokens = _SUMMARIES_BUDGET - _TOKENS_AROUND_A_SUMMARY * len(groups)
    told: list[list[Memory]] = [[] for _ in groups]
    openings: set[tuple[int, str]] = set()
    for row in zip_longest(*groups):
        for number, memory in enumerate(row):
            if memory is None:
                continue
            opening, rest = gist(memory)
            is_new = (number, opening) not in openings
            tokens -= estimate_tokens(f"{opening}: {rest}; " if is_new else f"{rest}; ")
            if tokens < 0:
                return told
            openings.add((number, opening))
            told[number].append(memory)
    return told


def _by_level_and_place(memories: Iterable[Memory]) -> dict[tuple[Level, Place], list[Memory]]:
    """Each group has its freshest first."""
    groups = defaultdict(list)
    for memory in sorted(memories, key=_freshness, reverse=True):
        if privacy.is_recallable(memory) and not memory.pinned:
            groups[_home(memory)].append(memory)
    return groups


def _home(memory: Memory) -> tuple[Level, Place]:
    return memory.level, memory.place


def _freshness(memory: Memory) -> tuple[bool, datetime]:
    return memory.importance >= _VITAL_IMPORTANCE, memory.last_touched_at
